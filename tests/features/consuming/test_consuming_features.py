from contextlib import suppress

import pytest
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_trade_engine.errors import InputError, StorageError
from tests.unit.consuming.rig import Rig

scenarios("consuming")

FAULTS = {
    "the consumer refuses": InputError("No good."),
    "the consumer crashes on": KeyError("rate"),
    "the database fails during": StorageError("Down."),
}
NOVELTIES = {
    "field": b'{"schemaVersion":1,"key":"a","version":1,"colour":"red"}',
    "schema version": b'{"schemaVersion":2,"key":"a","version":1}',
}


@pytest.fixture
def rig():
    return Rig()


def run(rig):
    with suppress(StorageError):
        rig.run()


@given(parsers.parse('{fault} "{name}"'))
def a_fault(rig, fault, name):
    rig.faults[name] = FAULTS[fault]


@when(parsers.parse('the {topic} "{names}" arrive'))
def events_arrive(rig, topic, names):
    rig.send(names, topic)
    run(rig)


@when(parsers.parse("a state arrives with a new {novelty}"))
def a_novelty_arrives(rig, novelty):
    rig.send_raw(NOVELTIES[novelty])
    run(rig)


@when("the cause is put right")
def put_right(rig):
    rig.faults.clear()
    run(rig)


@when(parsers.parse("{minutes:d} minutes pass"))
def time_passes(rig, minutes):
    for _ in range(minutes):
        rig.clock.advance(minutes=1)
        run(rig)


@when("an operator replays what is held")
def replay(rig):
    rig.replay()
    run(rig)


@when("an operator discards the first")
def discard(rig):
    rig.discard_first()
    run(rig)


@then(parsers.parse('the consumer has acted on "{names}"'))
def acted_on(rig, names):
    assert rig.handled == names


@then("nothing is held")
def nothing_is_held(rig):
    assert not (rig.held or rig.alerts)


@then(parsers.parse('the held messages are "{kinds}"'))
def held(rig, kinds):
    assert rig.kinds == kinds.split()


@then(parsers.parse('an alert says "{words}"'))
def alert_says(rig, words):
    [alert] = rig.alerts
    assert words in alert
