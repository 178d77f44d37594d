"""Turns a raw leg into the event that would be published for it."""

from dfo_trade_engine import MappedLeg
from dfo_trade_engine.feed.domain import failures
from dfo_trade_engine.feed.domain.ledger import LedgerPage
from tests.unit.feed.mapped import mapped
from tests.unit.feed.world import MONDAY


def event_for(leg):
    outcome = mapped(leg)
    if not isinstance(outcome, MappedLeg):
        return failures.opened(1001, outcome, None, None, MONDAY)
    page = LedgerPage([])
    page.publish(outcome)
    return page.issued[0].event
