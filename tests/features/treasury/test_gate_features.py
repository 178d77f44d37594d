from datetime import UTC, datetime

import pytest
from pytest_bdd import parsers, scenarios, then, when

from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.consuming.gate import Gate, GateItem
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from dfo_trade_engine.testing.gate import InMemoryGate
from tests.features.tables import assert_rows

scenarios("treasury/waiting_for_prerequisites.feature")


class Story:
    def __init__(self):
        self.clock = FakeClock(datetime(2025, 1, 6, tzinfo=UTC))
        self.repo = InMemoryConsumerState(self.clock, parts=InMemoryGate)
        self.sent = []

    def at_the_gate(self, action, *arguments):
        with self.repo.work() as store:
            self.sent += action(Gate(store, self.clock), *arguments) or ()

    def held(self):
        with self.repo.reading() as store:
            return store.held.page(0, 100)


@pytest.fixture
def story():
    return Story()


def creation(trade):
    return GateItem(trade, b"creation", provides=(f"trade {trade}",))


@when(parsers.parse("update {number:d} of trade {trade} arrives"))
def update_arrives(story, number, trade):
    story.at_the_gate(Gate.offer, [GateItem(trade, b"update %d" % number, needs=(f"trade {trade}",))])


@when(parsers.re(r"the creation of trade (?P<trade>\w) arrives(?: again)?"))
def creation_arrives(story, trade):
    story.at_the_gate(Gate.offer, [creation(trade)])


@when(parsers.parse("the creation of trade {trade} arrives, but sending it and the update fails"))
def sending_fails(story, trade):
    with pytest.raises(OSError, match="update"), story.repo.work() as store:
        raise OSError(Gate(store, story.clock).offer([creation(trade)]))


@when(parsers.parse("an operator seeds trade {trade}"))
def seed(story, trade):
    story.at_the_gate(Gate.provide, [f"trade {trade}"])


@when(parsers.parse("trade {trade} is withdrawn"))
def withdraw(story, trade):
    story.at_the_gate(Gate.withdraw, [f"trade {trade}"])


@when(parsers.parse("{hours:d} hours pass"))
def time_passes(story, hours):
    story.clock.advance(hours=hours)
    story.at_the_gate(Gate.review)


@when("an operator has the update tried again")
def replay(story):
    [update] = story.held()
    with story.repo.work() as store:
        held_messages.request_replay(store, [update.sequence], story.clock())
    story.at_the_gate(Gate.review)


@then("nothing is sent")
def nothing_sent(story):
    assert story.sent == []


@then("these changes are sent:")
def were_sent(story, datatable):
    assert_rows(datatable, [{"change": item.payload.decode(), "trade": item.key} for item in story.sent])


@then(parsers.parse("operators see that the update waits for the creation of trade {trade}"))
def is_seen_waiting(story, trade):
    waits = [(held.key, held.waits_for, held.since) for held in story.held()]
    assert waits == [(trade, f"trade {trade}", story.clock())]


@then("the update is set aside, and operators are alerted")
def is_dead(story):
    assert [held.kind for held in story.held()] == ["dead"]
    with story.repo.reading() as store:
        assert [alert.kind for alert in store.alerts.all()] == ["dead-letters"]
