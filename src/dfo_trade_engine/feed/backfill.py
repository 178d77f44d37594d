"""Reads a past range again."""

from datetime import datetime

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.feed.domain.ledger.windows import Span
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.ice.window import updated_in
from dfo_trade_engine.feed.sync.repair import repair
from dfo_trade_engine.feed.sync.sync import sync
from dfo_trade_engine.feed.sync.turn import running


def backfill(feed: Feed, start: datetime, end: datetime) -> Report:
    """Publish whatever is new among the legs last updated in the range. The cursor stays where it is."""
    if start.tzinfo is None or end.tzinfo is None:
        raise SettingsError("A backfill's start and end each need a time zone.")
    if start >= end:
        raise SettingsError(f"A backfill must start before it ends, and {start} is not before {end}.")
    span = Span.covering(start, end, feed.zone)
    with running(feed) as run:
        if sync(run, "backfill", updated_in(feed, run.lister, span)):
            repair(run, pause_at=feed.clock() + feed.settings.interval)
        return run.report
