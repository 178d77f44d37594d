"""Rebuilds the database from the topics, so that versions carry on from what consumers have seen."""

from collections.abc import Iterable
from datetime import datetime

from attrs import frozen

from dfo_trade_engine.delivery import binding
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry, Sighting
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.stored import TopicReader, failure_pages, ledger_pages
from dfo_trade_engine.feed.sync.progress import update_progress
from dfo_trade_engine.feed.sync.turn import leased, require_same_source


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
    with leased(feed) as relay:
        require_same_source(feed)
        found = binding.destinations(feed.publisher, feed.topics)
        reader = TopicReader(feed, "restore")
        with feed.publisher.claim(relay.lease), feed.repo.transaction(relay.lease) as state:
            bound = state.outbox.bindings()
            binding.require_same_places(bound, found)
            if (updates := feed.settings.topics.ice_trade_updates) in bound:
                binding.require_nothing_lost(feed.publisher, updates, bound[updates])
            # The old partition count stays on record, so that a change to it is still noticed.
            places = found | {topic: each.destination for topic, each in bound.items()}
            state.outbox.bind(binding.as_they_stand(feed.publisher, places))
            state.outbox.clear()
            state.forget_legs()
            _load(reader, state)
            _mark_every_leg(state)
            update_progress(state, sweep=None, sweep_due=feed.clock())
            return Restored(messages=reader.read, skipped=reader.skipped, active_legs=state.ledger.count_active())


def _load(reader: TopicReader, state: FeedTransaction) -> None:
    for entries in reader.entries():
        stored = state.ledger.find({entry.id for entry in entries})
        state.ledger.save(_highest_versions((entry.id, entry) for entry in (*stored, *entries)))
    for failures in reader.failures():
        earlier = state.failures.get({failure.trade_leg_id for failure in failures}).values()
        state.failures.save(_highest_versions((each.trade_leg_id, each) for each in (*earlier, *failures)))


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
