"""The rules of `Source`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import pytest

from dfo_trade_engine.consuming.ports import Source, SourceError
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.errors import StorageError

type Connect = Callable[[], Source]
type Publish = Callable[[Sequence[Message]], object]

_MOST_POLLS = 400


class Stored(dict[Partition, int]):
    """Plays the database's positions."""

    def __call__(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        return {partition: self.get(partition, 0) for partition in partitions}


def numbered(topic: str, numbers: Iterable[int]) -> list[Message]:
    return [Message(topic, "key", b"%d" % number) for number in numbers]


def take(source: Source, stored: Stored, limit: int = 1_000) -> Sequence[Record]:
    """Return the next records, without storing them."""
    for _ in range(_MOST_POLLS):
        if records := source.poll(stored, limit, 0.05):
            assert len(records) <= limit
            return records
    raise AssertionError("Nothing came.")


def drain(source: Source, stored: Stored, limit: int = 1_000) -> list[int]:
    """Read and store up to the end, and return the numbers read."""
    numbers: list[int] = []
    for _ in range(_MOST_POLLS):
        for record in source.poll(stored, limit, 0.05):
            stored[record.partition] = record.offset + 1
            numbers.append(int(record.value or b""))
        if source.at_end():
            return numbers
    raise AssertionError("The end never came.")


class SourceContract:
    """Subclass it as `Test...` with four fixtures.

    `topics` names two empty topics. The rest are functions: `connect` ends any earlier source and returns a new
    one of both topics, `publish` delivers messages, and `make_anew` replaces the first topic with an empty one.
    """

    def test_empty_topics_have_an_end(self, connect: Connect) -> None:
        assert drain(connect(), Stored()) == []

    def test_every_topic_is_read_once_and_in_order(self, connect: Connect, publish: Publish, topics: list[str]) -> None:
        publish(numbered(topics[0], range(50)) + numbered(topics[1], range(50, 60)))
        source, stored = connect(), Stored()
        assert not source.at_end()
        numbers = drain(source, stored, limit=7)
        assert sorted(numbers, key=lambda number: number >= 50) == list(range(60))
        assert {partition.topic for partition in stored} == set(topics)
        publish(numbered(topics[0], [60]))
        assert not source.at_end()
        assert drain(source, stored) == [60]

    def test_only_the_stored_position_says_where_to_begin(
        self, connect: Connect, publish: Publish, topics: list[str]
    ) -> None:
        publish(numbered(topics[0], range(3)))
        source = connect()
        [first] = take(source, Stored(), limit=1)
        assert drain(source, Stored()) == [1, 2]
        assert drain(connect(), Stored({first.partition: first.offset + 1})) == [1, 2]

    def test_rewinding_repeats_what_was_not_stored(self, connect: Connect, publish: Publish, topics: list[str]) -> None:
        source, stored = connect(), Stored()
        publish(numbered(topics[0], [0]))
        drain(source, stored)
        publish(numbered(topics[0], [1, 2, 3]))
        take(source, stored, limit=2)
        source.rewind()
        assert not source.at_end()
        assert drain(source, stored) == [1, 2, 3]

    def test_nothing_is_skipped_while_the_positions_cannot_be_read(
        self, connect: Connect, publish: Publish, topics: list[str]
    ) -> None:
        class Down(Stored):
            def __call__(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
                raise StorageError("The database is down.")

        publish(numbered(topics[0], range(3)))
        source = connect()
        with pytest.raises(StorageError):
            take(source, Down())
        assert drain(source, Stored()) == [0, 1, 2]

    @pytest.mark.parametrize("length", [1, 9])
    def test_a_topic_made_anew_is_read_from_its_start(
        self, connect: Connect, publish: Publish, make_anew: Callable[[], None], topics: list[str], length: int
    ) -> None:
        source, stored = connect(), Stored()
        publish(numbered(topics[0], range(3)))
        drain(source, stored)
        make_anew()
        publish(numbered(topics[0], range(10, 10 + length)))
        assert drain(source, stored) == list(range(10, 10 + length))

    def test_a_position_beyond_the_end_is_an_error(self, connect: Connect, publish: Publish, topics: list[str]) -> None:
        publish(numbered(topics[0], [0]))
        [record] = take(connect(), Stored())
        with pytest.raises(SourceError, match="stored position"):
            drain(connect(), Stored({record.partition: 1_000}))
