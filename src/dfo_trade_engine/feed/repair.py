"""Reads again the legs whose outcome can change with no edit to the leg."""

from collections.abc import Iterator
from datetime import datetime

from dfo_trade_engine.feed.braking import apply_brake
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.run import Run
from dfo_trade_engine.feed.selection import Selection
from dfo_trade_engine.feed.sync import sync

_FAILURES_RETRIED = 100


def retry_some_failures(run: Run) -> None:
    """Fetch the next few open failures, so that each has its turn and a poll's cost stays flat."""
    with run.feed.repo.reading() as state:
        after = state.bookmarks.progress().last_failure_retried
        failures = state.failures.page(after, _FAILURES_RETRIED, only_open=True)
        if not failures and after is not None:
            failures = state.failures.page(None, _FAILURES_RETRIED, only_open=True)
    if failures:
        leg_ids = [failure.trade_leg_id for failure in failures]
        last = leg_ids[-1] if len(leg_ids) == _FAILURES_RETRIED else None
        turn = Selection(leg_ids=leg_ids, bookmark=lambda state: update_progress(state, last_failure_retried=last))
        sync(run, "retry", [turn])


def repair(run: Run, pause_at: datetime | None) -> None:
    """Follow up every marked leg, then apply the drastic changes found unless the brake holds them."""
    finished = _follow_up(run, pause_at)
    disputed = run.directory is not run.offered_directory
    if finished and disputed:
        run.review_directory()
    released = apply_brake(run, all_weighed=finished)
    if released or (disputed and run.directory is run.offered_directory):
        _follow_up(run, pause_at)


def _follow_up(run: Run, pause_at: datetime | None) -> bool:
    """Return whether every marked leg was read. Those that were not stay marked for the next poll."""
    paused = False

    def marked() -> Iterator[Selection]:
        nonlocal paused
        after = None
        while True:
            with run.feed.repo.reading() as state:
                leg_ids = state.sightings.to_follow_up(after, run.feed.settings.slice_size)
            if not leg_ids:
                return
            if after is not None and pause_at and run.feed.clock() >= pause_at:
                paused = True
                return
            yield Selection(leg_ids=leg_ids)
            after = leg_ids[-1]

    while True:
        freed = run.report.deleted + run.report.replaced
        if not sync(run, "repair", marked()) or paused:
            return False
        # Freeing an id marks the legs that wait for it.
        if freed == run.report.deleted + run.report.replaced:
            return True
