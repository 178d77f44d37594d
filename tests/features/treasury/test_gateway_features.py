from datetime import UTC, datetime

import pytest
from pytest_bdd import given, parsers, scenarios, step, then, when

from dfo_trade_engine.consuming.held_messages import request_replay
from dfo_trade_engine.testing.instruments import an_instrument
from tests.features.tables import ACTIONS, CHANGE, one_of, rows_of
from tests.system.gateway.rig import Rig

scenarios("treasury/delivery_to_quantum.feature")

TYPES = {"deal set": "dealSet", "deal": "fxDeal", "cash flow": "cashFlow", "aggregate": "aggregate"}
RECORD = rf"(?:{'|'.join(TYPES)}) \w"
FAULTS = {
    "a line break in its amount": {"fields": {"amount": "1\r\n0"}},
    "a column separator in its amount": {"fields": {"amount": "1\t0"}},
    "a digit of another script in its amount": {"fields": {"amount": "\N{FULLWIDTH DIGIT ONE}0"}},
    "an amount that is not written as text": {"fields": {"amount": 10}},
    "the format of a later release": {"schema_version": 2},
    "a line break in its note": {"fields": {"note": "one\ntwo"}},
}
REASONS = {
    "a file cannot hold its amount": "'amount' holds",
    "it is not a valid message": "Not a valid Instrument",
    "its format is not known to us yet": "schemaVersion 1, not 2",
}
ALERTS = {"Quantum refused a file": "quantum-file-failed", "a change is set aside": "dead-letters"}


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


def name_of(words):
    """Turn "deal set A" into "dealSet:A"."""
    type_, _, id_ = words.rpartition(" ")
    return f"{TYPES[type_]}:{id_}"


def instrument(row):
    needs = [name_of(row["belongs to"])] if row.get("belongs to") else []
    changes = {"is_exclusive": row.get("unknown to the legacy path") == "yes"}
    if made_at := row.get("made at (UTC)"):
        changes["business_time"] = datetime.fromisoformat(made_at).replace(tzinfo=UTC)
    return an_instrument(name_of(row["record"]), ACTIONS[row["change"]], *needs, **changes)


def assert_imported(rig, rows):
    assert rig.quantum.imported == [instrument(row).idempotency_key for row in rows]
    assert rig.quantum.double_imports == 0


@given("the gateway is a shadow")
def is_a_shadow():
    """It is one until it is told to go live."""


@given("the gateway is live")
def is_live(rig):
    rig.go_live()


@given(parsers.parse("the gateway is live, with the cut-over at the start of {day}"))
def is_live_from(rig, day):
    rig.go_live(DFO_QUANTUM_CUT_OVER=day)


@when(parsers.parse("the gateway goes live, with the cut-over at the start of {day}"))
def goes_live(rig, day):
    is_live_from(rig, day)
    rig.deliver()


@step(parsers.parse("Quantum refuses any change to {record}"))
def refuses(rig, record):
    rig.quantum.refuse.add(name_of(record).upper())


@when("the gateway is given:")
def is_given(rig, datatable):
    rig.deliver(*map(instrument, rows_of(datatable)))


@when(parsers.re(f"the gateway is given {CHANGE} of (?P<record>{RECORD})(?: in (?P<parent>{RECORD}))?"))
def is_given_one(rig, change, record, parent):
    rig.deliver(instrument({"change": change, "record": record, "belongs to": parent}))


@when(parsers.parse("the creation of {record} comes with {fault}"))
def comes_with(rig, record, fault):
    rig.deliver(an_instrument(name_of(record), **FAULTS[fault]))


@when("the cause is put right, and an operator retries the file")
def retries(rig):
    rig.quantum.refuse.clear()
    rig.retry()
    rig.deliver()


@when("an operator marks notes as free text, and has the change tried again")
def replays(rig):
    rig.edit_layout("free_text = [", 'free_text = ["note", ')
    with rig.state() as state:
        request_replay(state, [each.sequence for each in state.held.page(0, 9)], datetime.now(UTC))
    rig.deliver()


@then("Quantum has imported:")
def has_imported(rig, datatable):
    assert_imported(rig, rows_of(datatable))


@then(parsers.re(f"Quantum has imported only {CHANGE} of (?P<record>{RECORD})"))
def has_imported_one(rig, change, record):
    assert_imported(rig, [{"change": change, "record": record}])


@then("Quantum has imported nothing")
def has_imported_nothing(rig):
    assert_imported(rig, [])


@then("Quantum has refused nothing")
def refused_nothing(rig):
    assert rig.quantum.rejections == []


@then(parsers.re(f"no alert is open|operators are alerted that {one_of('trouble', ALERTS)}"))
def alerts(rig, trouble):
    with rig.state() as state:
        assert [alert.kind for alert in state.alerts.all()] == ([ALERTS[trouble]] if trouble else [])


@then(parsers.parse("one change is set aside, because {reason}"))
def dead_letter(rig, reason):
    with rig.state() as state:
        [letter] = state.held.page(0, 9, "dead")
    assert REASONS[reason] in letter.reason


@then(parsers.parse("the shadow's files hold {count:d} changes"))
def shadowed(rig, count):
    assert sum(path.read_bytes().count(b"\r\n") for path in (rig.folder / "shadow").glob("*.qxt")) == count
