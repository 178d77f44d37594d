"""What happens to the trade, and the passing of time."""

from datetime import timedelta
from decimal import Decimal

from attrs import evolve
from pytest_bdd import given, parsers, when

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.events.trade_update import Execution, Gap, Money, Settlement
from dfo_trade_engine.testing.trades import a_forward, an_option
from tests.features.tables import one_of
from tests.unit.regulatory.rig import FAILURES, START, TRADER

DISAGREEMENT = Gap(term="amounts", reason="contradictory", message="The amounts do not agree with the rate.")
BOOKINGS = {
    "an option": {},
    "a forward": {"product": a_forward()},
    "a spot deal": {"product": a_forward(type="spot")},
    "a non-deliverable forward": {"product": a_forward(type="ndf", settlement=Settlement(type="cash", currency="USD"))},
    "an option with no execution time": {"execution": Execution(trader=TRADER[1]), "creation_time": START},
    "an option dealt as an agent": {"execution": Execution(time=START, trader=TRADER[1], capacity="AOTC")},
    "a forward whose amounts disagree with its rate": {"product": a_forward(), "incomplete": (DISAGREEMENT,)},
}
MORE = Money(currency="GBP", amount=Decimal(300_000))
CHANGES = {
    "its notional changes": {"product": an_option(notional=MORE, call_currency_amount=MORE)},
    "its portfolio changes": {"portfolio": {"desk": "London"}},
    "it is deleted": {"status": "deleted"},
    "it is replaced under a new id": {"status": "replaced", "replaced_by": "EBFX60418337002"},
    "it is terminated early": {"lifecycle": "terminated"},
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


def _amend(rig, **changes):
    rig.clock.advance(seconds=1)
    rig.amend(**changes)
    rig.run()


@given(parsers.re(f"{one_of('trade', BOOKINGS)} has been booked"))
@when(parsers.re(f"{one_of('trade', BOOKINGS)} is booked"))
def book(rig, trade):
    rig.book(**BOOKINGS[trade])
    rig.run()


@when(parsers.parse("an option is booked with an execution time {minutes:d} minutes in the {side}"))
def book_with_a_time(rig, minutes, side):
    offset = timedelta(minutes={"future": minutes, "past": -minutes}[side], microseconds=1)
    rig.book(execution=Execution(time=START + offset, trader=TRADER[1]))
    rig.run()


@when(parsers.re(one_of("change", CHANGES)))
def change_the_trade(rig, change):
    _amend(rig, **CHANGES[change])


@when(parsers.parse("its premium changes to {amount} USD"))
def change_the_premium(rig, amount):
    _amend(rig, product=an_option(premium=evolve(an_option().premium, amount=Decimal(amount))))


@when("every trade event comes again")
def repeat_everything(rig):
    rig.replay()
    rig.run()


@given("the feed has refused a leg")
@when("the feed refuses a leg")
def refuse_a_leg(rig):
    rig.publish(FAILURE, topic=FAILURES)


@when("the desk fixes the leg")
def fix_the_leg(rig):
    rig.publish(evolve(FAILURE, version=2, status="resolved", resolution="fixed"), topic=FAILURES)


@given(parsers.parse("an unreadable trade event arrived {minutes:d} minutes ago"))
def unreadable_event(rig, minutes):
    rig.deliver([(b"EBFX1", b"{")])
    rig.clock.advance(minutes=minutes)


@when(parsers.re(r"(?P<count>\d+) (?P<unit>minutes|hours|days) pass"))
def time_passes(rig, count, unit):
    seconds = int(timedelta(**{unit: int(count)}).total_seconds())
    rig.run(seconds, step=seconds)
