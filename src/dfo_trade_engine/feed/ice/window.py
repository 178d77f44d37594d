"""Selects the legs that ICE says were updated in a span of time."""

from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial

from dfo_trade_engine.clock import LATEST
from dfo_trade_engine.feed.domain.ledger.failures import is_open
from dfo_trade_engine.feed.domain.ledger.windows import Span, poll_window
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ice.search import Lister, Listing, joined
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.identifiers import IceLegId


def updated_in(feed: Feed, lister: Lister, span: Span, *, cursor_limit: datetime | None = None) -> Iterator[Selection]:
    """Select the span slice by slice. With `cursor_limit`, the cursor follows each slice up to that time."""
    previous = frozenset[IceLegId]()
    most = feed.settings.slice_size
    for listing in joined(lister.slices(span, most), most):
        # Padding lists a leg in neighbouring slices, and one read within a poll is enough.
        leg_ids, previous = sorted(listing.leg_ids - previous), listing.leg_ids
        bookmark = partial(_finish_slice, feed, listing, cursor_limit)
        yield Selection(leg_ids=leg_ids, listing=listing, is_window=True, bookmark=bookmark)


def since_cursor(feed: Feed, lister: Lister, cursor: datetime | None, now: datetime) -> Iterator[Selection]:
    settings = feed.settings
    window = poll_window(cursor=cursor, first_start=settings.start, overlap=settings.overlap, now=now, zone=feed.zone)
    return updated_in(feed, lister, window, cursor_limit=now)


def dated_after(feed: Feed, lister: Lister, now: datetime) -> Iterator[Selection]:
    """Select edits stamped ahead of our clock, which no window would show until their time came.

    Legs dated years ahead are listed in every poll, so it is left to sweeps to prove that they hide no others.
    """

    def unflagged(leg_ids: Collection[IceLegId]) -> list[IceLegId]:
        with feed.repo.reading() as state:
            failures = state.failures.get(leg_ids)
        return [leg_id for leg_id in sorted(leg_ids) if not is_open(failures.get(leg_id))]

    span = Span.covering(now, LATEST, feed.zone)
    for listing in lister.slices(
        span, feed.settings.slice_size, skip_if=lambda reply: not (reply and unflagged(reply))
    ):
        yield Selection(leg_ids=unflagged(listing.leg_ids), listing=listing, is_window=True)


def _finish_slice(feed: Feed, listing: Listing, cursor_limit: datetime | None, state: FeedTransaction) -> None:
    listing.update_alerts(state.alerts, feed.clock())
    if cursor_limit is not None:
        reached = listing.span.instants[1]
        cursor = state.bookmarks.progress().cursor or reached
        update_progress(state, cursor=min(max(cursor, reached), cursor_limit))
