from datetime import UTC, datetime

import pytest
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_trade_engine.consuming.held_messages import request_replay
from dfo_trade_engine.testing.instruments import an_instrument
from tests.system.gateway.rig import Rig

scenarios("treasury/gateway.feature")

FAULTS = {
    "a line break in its amount": {"fields": {"amount": "1\r\n0"}},
    "a separator in its amount": {"fields": {"amount": "1\t0"}},
    "a foreign digit in its amount": {"fields": {"amount": "\N{FULLWIDTH DIGIT ONE}0"}},
    "a number in place of its amount": {"fields": {"amount": 10}},
    "an unknown schema version": {"schema_version": 2},
    "a line break in its note": {"fields": {"note": "one\ntwo"}},
}


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


def instrument(words):
    action, record, *rest = words.split()
    if rest[:1] in (["at"], ["only-ours-at"]):
        return an_instrument(
            record, action, business_time=datetime.fromisoformat(rest[1]), is_exclusive=rest[0] != "at"
        )
    return an_instrument(record, action, *rest[1:])


@given(parsers.parse("the gateway is live, with the cut-over at {moment}"))
def is_live(rig, moment):
    rig.go_live(DFO_QUANTUM_CUT_OVER=moment)


@given("the gateway is still a shadow")
def is_a_shadow(rig):
    del rig.variables["DFO_QUANTUM_MODE"]


@given(parsers.parse("Quantum refuses {record}"))
def refuses(rig, record):
    rig.quantum.refuse.add(record)


@when(parsers.re('"(?P<changes>.+)" (is|are) delivered'))
def delivered(rig, changes):
    rig.deliver(*map(instrument, changes.split(", ")))


@when(parsers.parse("the creation of {record} comes with {fault}"))
def comes_with(rig, record, fault):
    rig.deliver(an_instrument(record, **FAULTS[fault]))


@when("the cause is put right and an operator retries the file")
def retries(rig):
    rig.quantum.refuse.clear()
    rig.retry()
    rig.deliver()


@when("the note is made free text and an operator replays the dead letter")
def replays(rig):
    rig.edit_layout("free_text = [", 'free_text = ["note", ')
    with rig.state() as state:
        request_replay(state, [each.sequence for each in state.held.page(0, 9)], datetime.now(UTC))
    rig.deliver()


@when("the gateway goes live")
def goes_live(rig):
    rig.go_live().deliver()


@then(parsers.re('Quantum has imported (nothing|"(?P<changes>.+)")'))
def has_imported(rig, changes):
    assert rig.quantum.imported == [instrument(each).idempotency_key for each in (changes or "").split(", ") if each]
    assert rig.quantum.double_imports == 0


@then("Quantum has refused nothing")
def refused_nothing(rig):
    assert rig.quantum.rejections == []


@then(parsers.re('(no alert|the alert "(?P<kind>.+)") is open'))
def alerts(rig, kind):
    with rig.state() as state:
        assert [alert.kind for alert in state.alerts.all()] == ([kind] if kind else [])


@then(parsers.parse('the dead letter says "{reason}"'))
def dead_letter(rig, reason):
    with rig.state() as state:
        [letter] = state.held.page(0, 9, "dead")
    assert reason in letter.reason


@then(parsers.parse("the shadow has {count:d} records"))
def shadowed(rig, count):
    assert sum(path.read_bytes().count(b"\r\n") for path in (rig.folder / "shadow").glob("*.qxt")) == count
