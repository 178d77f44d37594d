import pytest

from dfo_trade_engine.delivery.binding import verify
from dfo_trade_engine.delivery.errors import OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Message

FIRST, SECOND = Message("t", "a", b"1"), Message("t", "a", b"2")


@pytest.fixture
def broker(relay, queue):
    """The broker of a stream that is bound to it and has delivered one message."""
    verify(relay, ["t"])
    queue(FIRST)
    relay.drain()
    verify(relay, ["t"])
    return relay.publisher.broker


def test_new_database_refuses_a_topic_with_messages_and_stays_unbound(relay):
    relay.publisher.broker.topics["t"] = [FIRST]
    with pytest.raises(OutOfStepError, match="dfo restore"):
        verify(relay, ["t"])
    assert relay.repo.backup() == {}


def test_other_place_is_refused_and_both_are_named(relay, broker):
    broker.place = "elsewhere"
    with pytest.raises(WrongBindingError, match="t in memory, not to t in elsewhere"):
        verify(relay, ["t"])


def test_other_topic_is_refused(relay, broker):
    with pytest.raises(WrongBindingError):
        verify(relay, ["trial.t"])


def test_topic_that_has_lost_messages_is_refused(relay, broker):
    broker.topics["t"].clear()
    with pytest.raises(OutOfStepError, match="dfo republish"):
        verify(relay, ["t"])


def test_topic_may_be_ahead_by_the_run_in_doubt_and_by_nothing_else(relay, queue, broker):
    queue(SECOND)
    broker.topics["t"] += [SECOND, SECOND]
    verify(relay, ["t"])
    broker.topics["t"].append(Message("t", "a", b"3"))
    with pytest.raises(OutOfStepError, match="dfo restore"):
        verify(relay, ["t"])


def test_topic_that_holds_more_of_the_outbox_than_its_first_run_is_ahead(relay, queue, broker):
    later = [SECOND, Message("t", "a", b"3")]
    queue(*later)
    broker.topics["t"] += later
    with pytest.raises(OutOfStepError):
        verify(relay, ["t"])
