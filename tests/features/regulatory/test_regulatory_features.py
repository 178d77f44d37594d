from datetime import timedelta
from decimal import Decimal

import pytest
from attrs import evolve
from pytest_bdd import given, parsers, scenarios, step, then, when

from dfo_sandbox.arm import FIRM_LEI
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.events.trade_update import Execution, Gap, Money, Settlement
from dfo_trade_engine.regulatory.domain.feedback import Advice
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.regulatory.going_live import go_live
from dfo_trade_engine.regulatory.ports import ArmError
from dfo_trade_engine.testing.contracts.regulatory import REPORT
from dfo_trade_engine.testing.trades import a_forward, an_option
from tests.unit.regulatory.rig import CLIENT, FAILURES, OPTION, START, TRADE, TRADER, Rig, invented

scenarios("regulatory")

parse = parsers.parse
DISAGREEMENT = Gap(term="amounts", reason="contradictory", message="The amounts do not agree with the rate.")
BOOKINGS = {
    "an option": {},
    "a forward": {"product": a_forward()},
    "a spot deal": {"product": a_forward(type="spot")},
    "an NDF": {"product": a_forward(type="ndf", settlement=Settlement(type="cash", currency="USD"))},
    "an option with no execution time": {"execution": Execution(trader=TRADER[1]), "creation_time": START},
    "an option dealt as an agent": {"execution": Execution(time=START, trader=TRADER[1], capacity="AOTC")},
    "a forward whose amounts disagree with its rate": {"product": a_forward(), "incomplete": (DISAGREEMENT,)},
}
MORE = Money(currency="GBP", amount=Decimal(300_000))
CHANGES = {
    "its premium changes": {"product": an_option(premium=evolve(an_option().premium, amount=Decimal(5000)))},
    "its notional changes": {"product": an_option(notional=MORE, call_currency_amount=MORE)},
    "its portfolio changes": {"portfolio": {"desk": "London"}},
    "it is deleted": {"status": "deleted"},
    "it is replaced": {"status": "replaced", "replaced_by": "EBFX60418337002"},
    "it is terminated": {"lifecycle": "terminated"},
}
REFERENCE_CHANGES = {
    "the client's forwards are for commercial payments": {
        CLIENT: evolve(invented(CLIENT), scope="commercial-payments")
    },
    "the instrument has no venue-traded underlying": {OPTION: evolve(invented(OPTION), scope="no-venue-underlying")},
    "reference data lacks the instrument": {OPTION: None},
    "reference data has a mistyped LEI": {CLIENT: evolve(invented(CLIENT), id="TEST00CLIENT00000029")},
    "reference data gives the client another LEI": {CLIENT: invented(("counterparty", "another"))},
    "reference data is put right": {OPTION: invented(OPTION)},
}
FAILURE = IceTradeFailure(
    trade_leg_id=7,
    version=1,
    idempotency_key="7:1",
    status="open",
    resolution=None,
    violations=(Violation(code="trade-code-missing", field="tradeCode", value=None, message="Add the code."),),
    first_seen=START + timedelta(minutes=1),
    changed_at=START,
    id=None,
    last_published_version=None,
    leg=LegReference(),
)


class Meddler:
    """Stands between the sender and the ARM."""

    def __init__(self, arm, submit=None, advice_on=None):
        self.submit, self.advice_on = submit or arm.submit, advice_on or arm.advice_on


def one_of(phrases, template="{}"):
    return parsers.re(template.format(f"(?P<phrase>{'|'.join(phrases)})"))


def meddle(rig, **calls):
    rig.sender = evolve(rig.sender, arm=Meddler(rig.arm, **calls))


@pytest.fixture
def rig():
    return Rig()


@given("reporting has not gone live", target_fixture="rig")
def _():
    return Rig(live=False)


@step(one_of(BOOKINGS, "{} is booked"))
def _(rig, phrase):
    rig.book(**BOOKINGS[phrase])
    rig.run()


@when(parse("an option is booked with a time {seconds:d} seconds ahead"))
def _(rig, seconds):
    rig.book(execution=Execution(time=START + timedelta(seconds=seconds, microseconds=1), trader=TRADER[1]))
    rig.run()


@when(one_of(CHANGES))
def _(rig, phrase):
    rig.clock.advance(seconds=1)
    rig.amend(**CHANGES[phrase])
    rig.run()


@step(one_of(REFERENCE_CHANGES))
def _(rig, phrase):
    rig.reference.references.update(REFERENCE_CHANGES[phrase])
    rig.run(120 if rig.events else 0)


@when("the topic is replayed from the start")
def _(rig):
    rig.replay()
    rig.run()


@when(one_of(["resend", "cancel", "dismiss"], "a person {}e?s it"))
def _(rig, phrase):
    getattr(rig.operator, phrase)([rig.case().trn])
    rig.run()


@step(parse('a person sets {field} to "{value}"'))
def _(rig, field, value):
    rig.operator.correct([TRADE], {field: value})
    rig.run()


@step("the feed refuses a leg")
def _(rig):
    rig.publish(FAILURE, topic=FAILURES)


@when("the leg is fixed")
def _(rig):
    rig.publish(evolve(FAILURE, version=2, status="resolved", resolution="fixed"), topic=FAILURES)


@given("an unreadable message arrives")
def _(rig):
    rig.deliver([(b"EBFX1", b"{")])
    rig.clock.advance(minutes=3)


@when(parse("{minutes:d} minutes pass"))
def _(rig, minutes):
    rig.run(60 * minutes, step=60 * minutes)


@given(parse('the ARM answers "{code}"'))
def _(rig, code):
    rig.arm.codes[invented(CLIENT).id] = code


@given("the ARM is down")
def _(rig):
    rig.arm.down = True


@given("the ARM drops its replies")
def _(rig):
    rig.arm.drops_replies = True


@given("the ARM takes the first file, drops its reply and forgets the file")
def _(rig):
    def submit(file):
        advice = rig.arm.submit(file)
        if len(rig.arm.receipts) == 1:
            raise ArmError("No reply.")
        return advice

    rig.arm.knows_repeated_files = False
    meddle(rig, submit=submit, advice_on=lambda _: None)


@given("the ARM already holds a report under the TRN")
def _(rig):
    rig.arm.live[FIRM_LEI + trn_of("ICE", TRADE)] = REPORT


@given(parse('the ARM\'s first feedback is a bare "{status}"'))
def _(rig, status):
    first = [status]
    meddle(rig, submit=lambda file: Advice(file_id=file.id, status=first.pop()) if first else rig.arm.submit(file))


@given("the ARM's totals are wrong")
def _(rig):
    def spoilt(call):
        return lambda given: evolve(call(given), counts={"RJCT": 1})

    meddle(rig, submit=spoilt(rig.arm.submit), advice_on=spoilt(rig.arm.advice_on))


@when("the ARM is itself again")
def _(rig):
    rig.arm.down, rig.arm.codes = False, {}
    rig.restart()
    rig.run(300)


@when(parse("it goes live with a cut-over {side} the trade, importing {what}"))
def _(rig, side, what):
    rig.arm.live |= {f"{FIRM_LEI}OLD1": REPORT} if what != "nothing" else {}
    reported = {"nothing": {}, "its TRN": {TRADE: "OLD1"}, "a wrong TRN": {TRADE: "OLD2"}}[what]
    go_live(rig.operator, START + timedelta(seconds=1 if side == "after" else -1), "arm", reported)
    rig.run()


@then(parse('the ARM was sent "{words}"'))
def _(rig, words):
    assert ["new" if message.report else "cancel" for message in rig.sent] == words.split()
    assert {message.trn for message in rig.sent} == {rig.case().trn}


@then("the ARM was sent nothing")
def _(rig):
    assert rig.sent == []


@then(parse("the report says that the client buys {quantity} {currency} at {price} {quoted_in}"))
def _(rig, quantity, currency, price, quoted_in):
    [report] = rig.arm.live.values()
    assert (report.counterparty, report.firm_buys) == (invented(CLIENT).id, False)
    assert (report.quantity, report.price) == ((Decimal(quantity), currency), (Decimal(price), quoted_in))


@then("the report has the source's time")
def _(rig):
    assert [report.execution_time for report in rig.arm.live.values()] == [rig.events[TRADE].execution.time]


@then("the only live report is under the imported TRN")
def _(rig):
    assert rig.arm.live == {f"{FIRM_LEI}OLD1": rig.case().verdict.report}


@then(parsers.re('it stands as "(?P<state>[a-z-]+)"(, because "(?P<reason>.+)")?'))
def _(rig, state, reason):
    assert rig.case().state == state
    assert (reason or "") in " ".join(rig.case().reasons)


@then(parsers.re("it is (?P<negation>not )?flagged as clock skew"))
def _(rig, negation):
    assert rig.case().skewed == bool(rig.status().counters.get("clock-skews")) == (not negation)


@then("the trail says who did it and why")
def _(rig):
    assert [(entry.by, entry.why) for entry in rig.trail() if entry.by] == [("compliance", "Checked.")]


@then(parsers.re('the alerts are "(?P<kinds>.+)"|no alert is open'))
def _(rig, kinds):
    assert [alert.kind for alert in rig.status().alerts] == (kinds or "").split()


@then(parse('the status counts {number:d} "{state}"'))
def _(rig, number, state):
    assert rig.status().states[state] == number


@then(parse("on the {clock} clock {at_risk:d} are at risk and {late:d} late"))
def _(rig, clock, at_risk, late):
    found = rig.status().clocks[clock]
    assert (found.at_risk, found.late) == (at_risk, late)


@then("every trade is accounted for")
def _(rig):
    found = rig.reconcile()
    assert found.unaccounted == ()
    assert sum(found.trades.values()) + sum(found.refused_legs.values()) == len(rig.events)
