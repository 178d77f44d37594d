"""What the feed says of a leg in ICE."""

from datetime import timedelta

from attrs import evolve
from pytest_bdd import given, parsers, then, when

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.events.trade_update import Counterparty, Gap
from dfo_trade_engine.testing.trades import a_trade_update, an_option
from tests.features.tables import one_of
from tests.features.treasury.service.story import FIRST_DAY, OPTION, UNKNOWN_CLIENT
from tests.system.treasury.pipeline import START, TOPICS

BEFORE_THE_START = START - timedelta(days=1)
VARIANTS = {
    "marked as deleted": {"status": "deleted"},
    "marked as replaced": {"status": "replaced", "replaced_by": "EBFX60418337002"},
    "booked before the start": {"creation_time": BEFORE_THE_START, "last_update_time": BEFORE_THE_START},
    "having matured before the start": {
        "product": an_option(value_date=BEFORE_THE_START.date()),
        "last_update_time": BEFORE_THE_START,
    },
    "booked in BOS": {"source": "BOS"},
    "for a client that BOS has not reported": {"counterparty": Counterparty(role="client", id=UNKNOWN_CLIENT)},
    "with no value date": {
        "product": an_option(value_date=None),
        "incomplete": (Gap(term="valueDate", reason="missing", message="No value date."),),
    },
}
FAILURE = IceTradeFailure(
    trade_leg_id=60418337001,
    version=1,
    idempotency_key="60418337001:1",
    status="open",
    resolution=None,
    violations=(Violation(code="amount-invalid", field="instrument.notional", value="1,5", message="Retype it."),),
    first_seen=START,
    changed_at=START,
    id=OPTION,
    last_published_version=None,
    leg=LegReference(),
)


@given("the service is set to send ICE's matured trades")
def send_history(pipeline):
    pipeline.configure(send_ice_history=True)


@when(
    parsers.re(rf"version (?P<version>\d) of (?:an|the) option arrives(?:, {one_of('variant', VARIANTS)})?"),
    converters={"version": int},
)
def option_arrives(story, pipeline, version, variant):
    """Each version has another trade date, so that it is a change that Quantum must hear of."""
    usual = {"counterparty": Counterparty(role="client", id=story.client), "trade_date": FIRST_DAY - timedelta(version)}
    pipeline.publish_event(TOPICS.trade_updates, a_trade_update(OPTION, version, **usual | VARIANTS.get(variant, {})))
    pipeline.catch_up()


@when("the feed refuses the option, because an amount is invalid")
def leg_fails(pipeline):
    pipeline.publish_event(TOPICS.ice_trade_failures, FAILURE)
    pipeline.catch_up()


@when("the desk corrects the amount")
def leg_is_fixed(pipeline):
    pipeline.publish_event(TOPICS.ice_trade_failures, evolve(FAILURE, version=2, status="resolved", resolution="fixed"))
    pipeline.catch_up()


@then("the status and the option's history show that an invalid amount holds it")
def held_by_failure(story, pipeline):
    [held] = pipeline.status().held_trades
    assert (held.id, held.codes) == (OPTION, ("amount-invalid",))
    assert pipeline.trace(story.name_of("the option")).held_trades == [held]


@then("the status shows no trade that the feed holds")
def no_held_trade(pipeline):
    assert (pipeline.status().ice_failures, pipeline.status().held_trades) == (0, [])
