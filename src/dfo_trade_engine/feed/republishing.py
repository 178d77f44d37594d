"""Refills the topics from the database, and moves the feed to another ICE host or destination."""

from contextlib import suppress

from dfo_trade_engine.delivery import binding
from dfo_trade_engine.delivery.errors import OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.relay import Relay
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.stored import TopicReader, failure_pages, ledger_pages
from dfo_trade_engine.feed.sync.progress import update_progress
from dfo_trade_engine.feed.sync.sync import failure_message, update_message
from dfo_trade_engine.feed.sync.turn import leased, require_same_source


def republish(feed: Feed) -> int:
    """Send the last event of every id and every failure again, unchanged. Return the number of messages."""
    with leased(feed) as relay:
        require_same_source(feed)
        delivered = 0
        with suppress(OutOfStepError):
            binding.verify(relay, feed.topics)
            delivered = relay.drain()
        return delivered + _refill(feed, relay)


def rebind(feed: Feed) -> int:
    """Tie the database to the ICE host and the destination now configured, and fill a new destination.

    Return the number of messages sent.
    """
    with leased(feed) as relay:
        try:
            binding.verify(relay, feed.topics)
            delivered = 0
        except WrongBindingError:
            delivered = _refill(feed, relay)
        with feed.repo.transaction(relay.lease) as state:
            if state.bookmarks.progress().source not in (None, feed.ice.source):
                update_progress(state, source=feed.ice.source, reconcile_due=feed.clock())
            if not feed.settings.mapping.rules:
                update_progress(state, has_own_rules=False)
        return delivered


def _refill(feed: Feed, relay: Relay) -> int:
    found = binding.destinations(feed.publisher, feed.topics)
    # Queued and bound in one transaction, so after a crash the next poll finishes the job.
    with feed.publisher.claim(relay.lease), feed.repo.transaction(relay.lease) as state:
        state.outbox.bind(binding.as_they_stand(feed.publisher, found))
        _require_nothing_newer(TopicReader(feed, "republish"), state)
        state.outbox.clear()
        for entries in ledger_pages(state):
            state.outbox.append([update_message(feed, entry) for entry in entries])
        for failures in failure_pages(state, only_open=False):
            state.outbox.append([failure_message(feed, failure) for failure in failures])
    return relay.drain()


def _require_nothing_newer(reader: TopicReader, state: FeedTransaction) -> None:
    for entries in reader.entries():
        ledger = {entry.id: entry for entry in state.ledger.find({entry.id for entry in entries})}
        for entry in entries:
            ours = ledger.get(entry.id)
            if ours is None or (entry.version >= ours.version and entry.event != ours.event):
                raise _newer(f"version {entry.version} of {entry.id}")
    for failures in reader.failures():
        stored = state.failures.get({failure.trade_leg_id for failure in failures})
        for failure in failures:
            known = stored.get(failure.trade_leg_id)
            if known is None or (failure.version >= known.version and failure != known):
                raise _newer(f"version {failure.version} of the failure of leg {failure.trade_leg_id}")


def _newer(what: str) -> OutOfStepError:
    return OutOfStepError(
        f"The topics hold {what}, which this database has no record of. Nothing was sent. Run `dfo restore`."
    )
