"""Compares ICE's whole list of legs with ours, to find deletions and whatever the windows missed."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from attrs import evolve

from dfo_trade_engine.clock import LATEST
from dfo_trade_engine.feed.domain.ledger.records import Sighting
from dfo_trade_engine.feed.domain.ledger.windows import Span
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.ice.search import Lister, Listing
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sync.repair import repair
from dfo_trade_engine.feed.sync.sync import sync
from dfo_trade_engine.feed.sync.turn import Run, running
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.operations.progress import Sweep
from dfo_trade_engine.paging import pages

_RECENT = timedelta(hours=2)
"""A sweep fetches every leg updated since this long before the last, as an edit that showed late would be."""
_TIME_PER_SEARCH = timedelta(seconds=6)
"""Sweeps are spaced out so that they average ten searches a minute at most."""
_SLICES_PER_LISTING = 10
"""A sweep mostly handles ids and not legs, so it can afford longer listings."""


def reconcile(feed: Feed) -> Report:
    """Fetch every leg now. A leg is deleted only if the sweep before this one missed it too."""
    with running(feed) as run:
        with run.transaction() as state:
            sweep = _begin(state, feed.clock(), fetches_all=True)
        if _carry_on(run, sweep, pause_at=None):
            repair(run, pause_at=None)
        return run.report


def sweep_if_due(run: Run, pause_at: datetime) -> bool:
    """Begin or resume a sweep or a reconciliation. Return whether there was one."""
    now = run.feed.clock()
    if run.report.outcome == "stopped":
        return False
    with run.transaction() as state:
        progress = state.bookmarks.progress()
        sweep = progress.sweep
        reconcile_is_due = progress.reconcile_due is not None and progress.reconcile_due <= now
        if sweep is None and (reconcile_is_due or (progress.sweep_due is not None and progress.sweep_due <= now)):
            sweep = _begin(state, now, fetches_all=reconcile_is_due)
    return sweep is not None and _carry_on(run, sweep, pause_at)


def swept_legs(feed: Feed, lister: Lister, sweep: Sweep, pause_at: datetime | None) -> Iterator[Selection]:
    """Select, oldest first, each leg on which ICE's listing and our sightings disagree."""
    searches_before = sweep.searches - lister.searches
    with feed.repo.reading() as state:
        since = state.bookmarks.progress().unswept_since or sweep.started_at
    recent = max(sweep.reached, min(since, sweep.started_at) - _RECENT)
    previous = frozenset[IceLegId]()
    for start, end, fetches_all in ((sweep.reached, recent, sweep.fetches_all), (recent, LATEST, True)):
        if start == end:
            continue
        for listing in lister.slices(
            Span.covering(start, end, feed.zone), feed.settings.slice_size * _SLICES_PER_LISTING
        ):
            listed = _listed_to_fetch(feed, listing, fetches_all=fetches_all) - previous
            previous = listing.leg_ids if fetches_all else listed
            for unlisted in _unlisted(feed, listing):
                yield Selection(leg_ids=unlisted, listing=listing, sweep=sweep.number)
            reached = min(max(sweep.reached, listing.span.instants[1]), end)
            place = evolve(sweep, reached=reached, searches=searches_before + lister.searches)
            bookmark = partial(_finish_listing, feed, listing, place)
            yield Selection(leg_ids=sorted(listed), listing=listing, sweep=sweep.number, bookmark=bookmark)
            if pause_at and feed.clock() >= pause_at and listing.leg_ids and sweep.reached < reached < LATEST:
                return


def _begin(state: FeedTransaction, now: datetime, *, fetches_all: bool) -> Sweep:
    number = state.bookmarks.progress().sweeps_started + 1
    sweep = Sweep(number=number, fetches_all=fetches_all, started_at=now)
    update_progress(state, sweep=sweep, sweeps_started=number)
    return sweep


def _carry_on(run: Run, sweep: Sweep, pause_at: datetime | None) -> bool:
    job = "reconcile" if sweep.fetches_all else "sweep"
    unstopped = sync(run, job, swept_legs(run.feed, run.lister, sweep, pause_at))
    with run.feed.repo.reading() as state:
        run.report.swept = state.bookmarks.progress().sweep is None
    return unstopped


def _listed_to_fetch(feed: Feed, listing: Listing, *, fetches_all: bool) -> frozenset[IceLegId]:
    with feed.repo.reading() as state:
        if fetches_all or listing.answered_alerts(state.alerts):
            return listing.leg_ids
        sightings = state.sightings.get(listing.leg_ids)
    start, end = listing.span.padded().padded().instants
    return frozenset(leg_id for leg_id in listing.leg_ids if not _is_settled(sightings.get(leg_id), start, end))


def _is_settled(sighting: Sighting | None, start: datetime, end: datetime) -> bool:
    """A leg listed at another time than we have for it has been edited without our seeing."""
    return (
        sighting is not None
        and sighting.presence == "present"
        and sighting.follow_up != "held"
        and start <= sighting.updated_at < end
    )


def _unlisted(feed: Feed, listing: Listing) -> Iterator[list[IceLegId]]:
    """Yield the legs that we have in the listing's span and ICE has not: deleted, or edited since."""
    start, end = listing.span.instants

    def known_after(after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        with feed.repo.reading() as state:
            return state.sightings.updated_in(start, end, after, limit)

    for known in pages(known_after, None, lambda leg_id: leg_id, feed.settings.slice_size * _SLICES_PER_LISTING):
        if unlisted := [leg_id for leg_id in known if leg_id not in listing.leg_ids]:
            yield unlisted


def _finish_listing(feed: Feed, listing: Listing, sweep: Sweep, state: FeedTransaction) -> None:
    listing.update_alerts(state.alerts, feed.clock())
    if sweep.reached < LATEST:
        update_progress(state, sweep=sweep)
        return
    rest = max(feed.settings.sweep_interval, sweep.searches * _TIME_PER_SEARCH)
    update_progress(state, sweep=None, unswept_since=sweep.started_at, sweep_due=sweep.started_at + rest)
    if sweep.fetches_all:
        update_progress(state, reconcile_due=sweep.started_at + feed.settings.reconcile_interval)
