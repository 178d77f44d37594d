"""Dry runs: the events that a poll or a reconciliation would lead to. They take no lease and write nothing."""

from collections.abc import Iterable, Iterator
from itertools import chain

from attrs import evolve

from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger.records import Sighting
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ice.search import Lister
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.ice.window import dated_after, since_cursor
from dfo_trade_engine.feed.sweeping import swept_legs
from dfo_trade_engine.feed.sync.directory_changes import load_directory
from dfo_trade_engine.feed.sync.sync import evaluate, mapped
from dfo_trade_engine.feed.sync.turn import require_same_source
from dfo_trade_engine.operations.progress import Sweep


def preview_poll(feed: Feed) -> Iterator[IceTradeUpdate | IceTradeFailure]:
    """Yield the events for the legs in the next window."""
    lister, now = Lister(feed), feed.clock()
    with feed.repo.reading() as state:
        cursor = state.bookmarks.progress().cursor
    return _preview(feed, lister, chain(since_cursor(feed, lister, cursor, now), dated_after(feed, lister, now)))


def preview_reconcile(feed: Feed) -> Iterator[IceTradeUpdate | IceTradeFailure]:
    """Yield the events that would bring the topics in line with ICE, were there no brake and no second sweep."""
    lister = Lister(feed)
    sweep = Sweep(number=0, fetches_all=True, started_at=feed.clock())
    return _preview(feed, lister, swept_legs(feed, lister, sweep, pause_at=None))


def _preview(feed: Feed, lister: Lister, selections: Iterable[Selection]) -> Iterator[IceTradeUpdate | IceTradeFailure]:
    """Each slice is compared with the stored state, so a conflict between legs of two slices does not show."""
    require_same_source(feed)
    directory = load_directory(feed)
    shown: set[tuple[int, str]] = set()
    for fetched, outcomes in mapped(feed, lister, directory, selections):
        with feed.repo.reading() as state:
            sightings = {
                leg_id: _unbraked(sighting, fetched.selection)
                for leg_id, sighting in state.sightings.get(fetched.selection.leg_ids).items()
            }
            changes = evaluate(feed, state, directory, fetched, outcomes, sightings)
        events: list[tuple[int, IceTradeUpdate | IceTradeFailure]] = [
            *((entry.holder, decode(entry.event, IceTradeUpdate)) for entry in changes.issued),
            *((failure.trade_leg_id, failure) for failure in changes.failures),
        ]
        for leg_id, event in events:
            if (leg_id, event.idempotency_key) not in shown:
                shown.add((leg_id, event.idempotency_key))
                yield event
        if feed.should_stop():
            return


def _unbraked(sighting: Sighting, selection: Selection) -> Sighting:
    return evolve(sighting, follow_up="released", presence="present" if selection.is_window else "overdue")
