"""Reads again the legs whose outcome can change with no edit to the leg."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sync.brake import apply_brake
from dfo_trade_engine.feed.sync.sync import sync
from dfo_trade_engine.feed.sync.turn import Run
from dfo_trade_engine.identifiers import IceLegId

_FAILURES_RETRIED = 100
_UNREADABLE_RETRIED = 10
"""ICE may refuse each of these again, and singling one out takes about three calls."""


def retry_some_failures(run: Run, poll_began: datetime) -> None:
    """Fetch the next few open failures, so that each has its turn and a poll's cost stays flat."""
    with run.feed.repo.reading() as state:
        after = state.bookmarks.progress().last_failure_retried
        failures = state.failures.page(after, _FAILURES_RETRIED, only_open=True)
        if not failures and after is not None:
            failures = state.failures.page(None, _FAILURES_RETRIED, only_open=True)
    now = run.feed.clock()
    due = [failure for failure in failures if not poll_began <= failure.changed_at <= now]
    leg_ids = [failure.trade_leg_id for failure in due]
    unreadable = [place for place, failure in enumerate(due) if _was_not_read(failure)]
    if len(unreadable) > _UNREADABLE_RETRIED:
        cut, resolved = unreadable[_UNREADABLE_RETRIED], run.report.failures_resolved
        _retry(run, leg_ids[:cut], resume_after=leg_ids[cut - 1])
        if run.report.failures_resolved == resolved:
            return
        leg_ids = leg_ids[cut:]
    if failures:
        _retry(run, leg_ids, resume_after=failures[-1].trade_leg_id if len(failures) == _FAILURES_RETRIED else None)


def _was_not_read(failure: IceTradeFailure) -> bool:
    return any(each.code == "unreadable" and not each.field for each in failure.violations)


def _retry(run: Run, leg_ids: Sequence[IceLegId], resume_after: IceLegId | None) -> None:
    bookmark = partial(update_progress, last_failure_retried=resume_after)
    sync(run, "retry", [Selection(leg_ids=leg_ids, bookmark=bookmark)])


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
