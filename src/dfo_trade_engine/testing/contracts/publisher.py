"""The rules of `EventPublisher`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import pytest

from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Lease, Message, Position
from dfo_trade_engine.delivery.ports import EventPublisher

type Connect = Callable[[], EventPublisher]

FIRST = Lease(stream="contract", fence=1)
SECOND = Lease(stream="contract", fence=2)


def numbered(topic: str, numbers: range, key: str | None = None) -> list[Message]:
    """Return a message for each number, each under a key of its own unless one is given."""
    return [Message(topic, key or f"key-{number}", b'{"number":%d}' % number) for number in numbers]


def deliver(publisher: EventPublisher, messages: Sequence[Message], lease: Lease = FIRST) -> Mapping[str, Position]:
    with publisher.claim(lease):
        return publisher.publish(messages)


def values(messages: Sequence[Message]) -> list[bytes]:
    return [message.value for message in messages]


class EventPublisherContract:
    """Subclass it as `Test...` with two fixtures.

    `connect` is a function that returns a new publisher to one destination each time it is called.
    `topics` is the names of two empty topics there.
    """

    @pytest.fixture
    def publisher(self, connect: Connect) -> EventPublisher:
        return connect()

    @pytest.fixture
    def topic(self, topics: Sequence[str]) -> str:
        return topics[0]

    def test_a_new_topic_is_empty(self, publisher: EventPublisher, topic: str) -> None:
        assert not any(publisher.end(topic).values())
        assert list(publisher.read(topic, {})) == []

    def test_publishers_agree_on_where_a_topic_lives(self, connect: Connect, topic: str) -> None:
        before = connect().destination(topic)
        ends = deliver(connect(), numbered(topic, range(20)))
        assert connect().destination(topic) == before
        assert before.place
        assert set(ends[topic]) <= set(range(before.partitions))

    def test_each_topic_gets_its_own_messages(self, connect: Connect, topics: Sequence[str]) -> None:
        one, other = numbered(topics[0], range(30)), numbered(topics[1], range(30, 35))
        ends = deliver(connect(), [*one[:10], *other, *one[10:]])
        reader = connect()
        assert set(ends) == set(topics)
        assert sorted(reader.read(topics[0], {})) == sorted(values(one))
        assert sorted(reader.read(topics[1], {})) == sorted(values(other))

    def test_a_key_keeps_its_order_across_claims(self, connect: Connect, topic: str) -> None:
        first, second = connect(), connect()
        messages = numbered(topic, range(4), key="same")
        with first.claim(FIRST):
            first.publish(messages[:1])
            first.publish(messages[1:2])
        deliver(first, messages[2:3])
        deliver(second, messages[3:], SECOND)
        assert list(first.read(topic, {})) == values(messages)

    def test_values_arrive_byte_for_byte(self, publisher: EventPublisher, topic: str) -> None:
        sent = [b'"%s"' % (b"x" * size) for size in (70_000, 900_000, 999_998)]
        sent.append('{"name": "Muñoz \u2028 株式会社 \\n"} '.encode())
        deliver(publisher, [Message(topic, "clé", value) for value in sent])
        assert list(publisher.read(topic, {})) == sent

    def test_an_empty_run_writes_nothing(self, publisher: EventPublisher, topic: str) -> None:
        assert deliver(publisher, []) == {}
        assert not any(publisher.end(topic).values())

    def test_the_end_is_never_before_a_published_position(self, publisher: EventPublisher, topic: str) -> None:
        for start in range(0, 30, 10):
            position = deliver(publisher, numbered(topic, range(start, start + 10)))[topic]
            end = publisher.end(topic)
            assert position
            assert all(0 < offset <= end[partition] for partition, offset in position.items())
            assert list(publisher.read(topic, end)) == []

    def test_reading_yields_exactly_what_lies_beyond_a_position(self, publisher: EventPublisher, topic: str) -> None:
        position = deliver(publisher, numbered(topic, range(20)))[topic]
        assert list(publisher.read(topic, position)) == []
        later = numbered(topic, range(20, 25))
        deliver(publisher, later)
        assert sorted(publisher.read(topic, position)) == values(later)

    def test_reading_stops_at_the_end_that_it_began_with(self, connect: Connect, topic: str) -> None:
        writer, early = connect(), numbered(topic, range(3), key="same")
        deliver(writer, early)
        reading = connect().read(topic, {})
        first = next(reading)
        deliver(writer, numbered(topic, range(3, 6), key="same"))
        assert [first, *reading] == values(early)

    def test_publishing_needs_a_claim(self, publisher: EventPublisher, topic: str) -> None:
        claimed = numbered(topic, range(1))
        deliver(publisher, claimed)
        with pytest.raises(DeliveryError):
            publisher.publish(numbered(topic, range(1, 2)))
        assert list(publisher.read(topic, {})) == values(claimed)

    def test_a_former_claim_never_lands_after_a_later_one(self, connect: Connect, topic: str) -> None:
        """A destination may fence the former claim or make the later one wait."""
        former, successor = connect(), connect()
        old, new = numbered(topic, range(2), key="same")
        with former.claim(FIRST):
            with suppress(DeliveryError):
                deliver(successor, [new], SECOND)
            with suppress(DeliveryError):
                former.publish([old])
        assert list(successor.read(topic, {})) in ([new.value], [old.value])

    def test_streams_do_not_shut_each_other_out(self, connect: Connect, topics: Sequence[str]) -> None:
        publisher = connect()
        one, other = numbered(topics[0], range(1)), numbered(topics[1], range(1))
        with publisher.claim(FIRST):
            deliver(connect(), other, Lease(stream="another", fence=1))
            publisher.publish(one)
        assert [list(publisher.read(topic, {})) for topic in topics] == [values(one), values(other)]

    def test_an_error_in_a_claim_passes_through_and_frees_it(self, connect: Connect, topic: str) -> None:
        successor, messages = connect(), numbered(topic, range(1))
        with pytest.raises(PermissionError), connect().claim(FIRST):
            raise PermissionError
        deliver(successor, messages, SECOND)
        assert list(successor.read(topic, {})) == values(messages)
