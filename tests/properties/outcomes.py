"""Turns a raw leg into the event that would be published for it."""

from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger import failures
from dfo_trade_engine.feed.domain.ledger.entries import LedgerPage
from dfo_trade_engine.feed.domain.ledger.outcomes import Invalid, outcome_of
from tests.unit.feed.mapped import mapped
from tests.unit.feed.world import MONDAY


def entry_issued_for(leg):
    result = mapped(leg)
    page = LedgerPage([])
    page.publish(result.source.leg_id, outcome_of(result))
    return page.issued[0]


def event_for(leg):
    if isinstance(outcome := outcome_of(mapped(leg)), Invalid):
        return failures.opened(1001, outcome, None, None, MONDAY)
    return decode(entry_issued_for(leg).event, IceTradeUpdate)
