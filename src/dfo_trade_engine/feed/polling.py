"""One poll: the window first, then whatever else is due."""

from datetime import datetime

from dfo_trade_engine.clock import is_in_future
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.ice.window import dated_after, since_cursor
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sweeping import sweep_if_due
from dfo_trade_engine.feed.sync.repair import repair, retry_some_failures
from dfo_trade_engine.feed.sync.sync import sync
from dfo_trade_engine.feed.sync.turn import Run, running

_SHARE_OF_INTERVAL = 0.8
"""How much of the time to the next poll may go on repairs and sweeps."""


def poll(feed: Feed) -> Report:
    """Publish what has changed in ICE since the last poll. If another poller is at work, do nothing."""
    began = feed.clock()
    pause_at = began + feed.settings.interval * _SHARE_OF_INTERVAL
    try:
        with running(feed) as run:
            if _read_window(run):
                retry_some_failures(run, began)
                repair(run, pause_at)
                if sweep_if_due(run, pause_at):
                    repair(run, pause_at)
            return run.report
    except LeaseHeldError:
        return Report(outcome="lease-held")


def _read_window(run: Run) -> bool:
    feed, now = run.feed, run.feed.clock()
    with run.transaction() as state:
        progress = state.bookmarks.progress()
        cursor = progress.cursor
        update_progress(state, unswept_since=progress.unswept_since or now)
        if cursor and is_in_future(cursor, now):
            # Some poller's clock was ahead, so its windows passed over edits that had yet to be made.
            update_progress(state, reconcile_due=now)
    if not sync(run, "poll", since_cursor(feed, run.lister, cursor, now)):
        return False
    _note_window_done(run, now)
    return sync(run, "poll", dated_after(feed, run.lister, now))


def _note_window_done(run: Run, now: datetime) -> None:
    settings, finished = run.feed.settings, run.feed.clock()
    with run.transaction() as state:
        progress = state.bookmarks.progress()
        update_progress(
            state,
            polled_at=now,
            sweep_due=progress.sweep_due or finished + settings.sweep_interval,
            reconcile_due=progress.reconcile_due or finished + settings.reconcile_interval,
        )
