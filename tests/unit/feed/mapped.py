"""Maps one leg with no feed around it."""

from zoneinfo import ZoneInfo

from dfo_trade_engine import Directory, MappingSettings, Rejection, map_leg
from dfo_trade_engine.testing.builders import A_CLIENT, A_LIQUIDITY_PROVIDER
from tests.unit.feed.world import MONDAY

DIRECTORY = Directory([A_CLIENT, A_LIQUIDITY_PROVIDER])


def mapped(leg, directory=DIRECTORY, **settings):
    return map_leg(leg, directory, MappingSettings(timezone=ZoneInfo("Europe/London"), **settings), now=MONDAY)


def problems(outcome):
    return [(each.code, each.field) for each in outcome.violations] if isinstance(outcome, Rejection) else []
