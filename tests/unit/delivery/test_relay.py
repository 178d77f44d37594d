import pytest
from attrs import evolve

from dfo_trade_engine.delivery.errors import DeliveryError, LeaseLostError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.delivery.relay import RUN_BYTES, RUN_ROWS
from dfo_trade_engine.testing.publisher import InMemoryPublisher
from tests.unit.feed.world import intercept, once_before

A1, A2, B1 = Message("t", "a", b"a1"), Message("t", "a", b"a2"), Message("t", "b", b"b1")


@pytest.fixture
def runs(relay):
    seen = []
    intercept(relay.publisher, "publish", lambda original, run: seen.append(run) or original(run))
    return seen


def test_empty_outbox_does_not_touch_the_destination(relay):
    assert relay.drain() == 0
    assert relay.publisher.broker.epochs == {}


def test_messages_go_out_once_in_order_with_at_most_one_of_a_key_in_a_run(relay, queue, runs):
    same_key_elsewhere = Message("other", "a", b"x")
    queue(A1, same_key_elsewhere, A2, B1)
    assert [relay.drain(), relay.drain()] == [4, 0]
    assert runs == [[A1, same_key_elsewhere], [A2, B1]]


def test_run_is_bounded_in_rows(relay, queue, runs):
    queue(*(Message("t", str(n), b"{}") for n in range(RUN_ROWS + 1)))
    relay.drain()
    assert list(map(len, runs)) == [RUN_ROWS, 1]


def test_message_appended_during_the_last_run_waits_for_the_next_drain(relay, queue, runs):
    queue(A1)
    once_before(relay.publisher, "publish", lambda: queue(B1))
    assert [relay.drain(), relay.drain()] == [1, 1]
    assert runs == [[A1], [B1]]


def test_asked_to_stop_it_sends_one_run_and_keeps_the_rest(relay, queue, runs):
    queue(A1, A2, B1)
    assert [relay.drain(lambda: True), relay.drain()] == [1, 2]
    assert runs == [[A1], [A2, B1]]


def test_run_is_bounded_in_bytes(relay, queue, runs):
    half = b"x" * (RUN_BYTES // 2)
    queue(*(Message("t", key, half) for key in "abc"))
    relay.drain()
    assert list(map(len, runs)) == [2, 1]


def test_repeat_of_an_unconfirmed_run_never_puts_an_older_message_after_a_newer(relay, queue):
    def unconfirmed(original, run):
        original(run)
        raise DeliveryError("No acknowledgement.")

    queue(A1, A2)
    undo = intercept(relay.publisher, "publish", unconfirmed)
    with pytest.raises(DeliveryError):
        relay.drain()
    undo()
    relay.drain()
    assert relay.publisher.messages("t") == [A1, A1, A2]


@pytest.mark.parametrize(("paused_before", "error"), [("claim", LeaseLostError), ("publish", DeliveryError)])
def test_former_leader_delivers_nothing_after_its_successor(relay, queue, clock, paused_before, error):
    def successor():
        clock.advance(minutes=2)
        with relay.repo.lease() as lease:
            evolve(relay, lease=lease, publisher=InMemoryPublisher(relay.publisher.broker)).drain()

    queue(A1, A2)
    once_before(relay.publisher, paused_before, successor)
    with pytest.raises(error):
        relay.drain()
    assert relay.publisher.messages("t") == [A1, A2]
