"""Refills the topics from the database, and moves the feed to another ICE host or destination."""

from functools import partial

from dfo_trade_engine.delivery.messages import Versioned
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.sync.kept import LastEvents, recovering
from dfo_trade_engine.feed.sync.turn import require_same_source


def republish(feed: Feed) -> int:
    """Send the last event of every id and every failure again, unchanged. Return the number of messages."""
    with recovering(feed, "republish") as recovery:
        require_same_source(feed)
        return recovery.republish(_kinds(feed), partial(LastEvents, feed.topics[0]))


def rebind(feed: Feed) -> int:
    """Tie the database to the ICE host and the destination now configured, and fill a new destination.

    Return the number of messages sent.
    """
    with recovering(feed, "rebind") as recovery:
        delivered = recovery.rebind(_kinds(feed), partial(LastEvents, feed.topics[0]))
        with feed.repo.transaction(recovery.lease) as state:
            if state.bookmarks.progress().source not in (None, feed.ice.source):
                update_progress(state, source=feed.ice.source, reconcile_due=feed.clock())
            if not feed.settings.mapping.rules:
                update_progress(state, has_own_rules=False)
        return delivered


def _kinds(feed: Feed) -> dict[str, type[Versioned]]:
    updates, failures = feed.topics
    return {updates: IceTradeUpdate, failures: IceTradeFailure}
