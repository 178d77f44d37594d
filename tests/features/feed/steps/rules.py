"""The feed's settings."""

from decimal import Decimal
from zoneinfo import ZoneInfo

from pytest_bdd import given, parsers, step, when

from dfo_trade_engine import Violation


@given(parsers.parse("ICE keeps {zone} time"))
def ice_zone(story, zone):
    story.ice.zone = ZoneInfo(zone)
    story.configure_mapping(timezone=ZoneInfo(zone))


@given("portfolios must be named like ENTITY-PURPOSE")
def portfolio_convention(story):
    story.configure_mapping(portfolio_pattern="(?P<entity>[A-Z]+)-(?P<purpose>[A-Z]+)")


@when("portfolios may have any name")
def no_portfolio_convention(story):
    story.configure_mapping(portfolio_pattern=".+")


@given("every leg must have a leg code")
def only_leg_codes(story):
    story.configure_mapping(leg_id_source="leg-code")


@given("leg codes are ignored")
def only_ice_ids(story):
    story.configure_mapping(leg_id_source="ice-id")


@step(parsers.parse('a house rule that a notional over {limit:d} "{advice}"'))
def house_rule(story, limit, advice):
    def notional_is_within_limit(leg):
        if Decimal(notional := leg.get("instrument.notional")) > limit:
            yield Violation(code="over-limit", field="instrument.notional", value=notional, message=advice)

    story.configure_mapping(rules=(notional_is_within_limit,))
