"""Rebuilds the database from the topics, so that versions carry on from what consumers have seen."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from attrs import frozen

from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger.entries import entry_for
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry, Sighting
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sync.kept import failure_pages, ledger_pages, recovering
from dfo_trade_engine.feed.sync.turn import require_same_source


@frozen(kw_only=True)
class Restored:
    messages: int
    skipped: int
    """Messages that are not events of the feed."""
    active_legs: int


def restore(feed: Feed) -> Restored:
    """Replace the ledger and the failures with what the topics hold, all or nothing.

    Whatever was decided and never delivered is dropped: the next polls read every leg again and decide anew.
    """
    updates, failures = feed.topics
    with recovering(feed, "restore") as recovery:
        require_same_source(feed)
        with recovery.restoring(may_be_lost=[failures]) as state:
            state.outbox.clear()
            state.forget_legs()
            for page in recovery.events(updates, IceTradeUpdate):
                _keep_entries([entry_for(event, value) for event, value in page], state)
            for failed in recovery.events(failures, IceTradeFailure):
                _keep_failures([failure for failure, _ in failed], state)
            _mark_every_leg(state)
            update_progress(state, sweep=None, sweep_due=feed.clock())
            return Restored(messages=recovery.read, skipped=recovery.skipped, active_legs=state.ledger.count_active())


def _keep_entries(entries: Sequence[LedgerEntry], state: FeedTransaction) -> None:
    stored = state.ledger.find({entry.id for entry in entries})
    state.ledger.save(_highest_versions((entry.id, entry) for entry in (*stored, *entries)))


def _keep_failures(failures: Sequence[IceTradeFailure], state: FeedTransaction) -> None:
    stored = state.failures.get({failure.trade_leg_id for failure in failures}).values()
    state.failures.save(_highest_versions((each.trade_leg_id, each) for each in (*stored, *failures)))


def _highest_versions[K, V: (LedgerEntry, IceTradeFailure)](keyed: Iterable[tuple[K, V]]) -> list[V]:
    """The last message of a key is not always its highest: adding partitions spreads a key over two."""
    highest: dict[K, V] = {}
    for key, record in keyed:
        if key not in highest or highest[key].version <= record.version:
            highest[key] = record
    return list(highest.values())


def _mark_every_leg(state: FeedTransaction) -> None:
    for failures in failure_pages(state, only_open=True):
        state.sightings.save([Sighting(leg_id=each.trade_leg_id, follow_up="recheck") for each in failures])
    for entries in ledger_pages(state):
        sightings = {entry.holder: _sighting_of(entry) for entry in entries if entry.status == "active"}
        state.sightings.save(sightings.values())


def _sighting_of(entry: LedgerEntry) -> Sighting:
    ice = decode(entry.event, IceTradeUpdate).ice
    updated_at = datetime.fromisoformat(ice["lastUpdateTime"])
    return Sighting(leg_id=entry.holder, updated_at=updated_at, book=ice.get("bookName"), follow_up="recheck")
