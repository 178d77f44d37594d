"""How the feed and every other stream stand, and whether edits are published in time."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from attrs import frozen

from dfo_trade_engine.clock import is_in_future
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.operations.progress import Progress


@frozen(kw_only=True)
class StreamStatus:
    name: str
    lease_expires_at: datetime | None = None
    """None unless a process holds the lease now."""
    outbox: int = 0
    delivered: int = 0
    """Messages that have ever left the outbox."""
    held: Mapping[str, int] = frozendict()
    """By kind. The feed's one kind is `brake`, which counts legs."""
    alerts: tuple[Alert, ...] = ()


@frozen(kw_only=True)
class FeedStatus:
    progress: Progress
    open_failures: int = 0
    stream: StreamStatus
    next_message: bytes | None = None
    """The value at the head of the outbox."""


@frozen(kw_only=True)
class Status:
    now: datetime
    """On the database's clock."""
    feed: FeedStatus | None
    """None in a database that serves only consumers."""
    streams: tuple[StreamStatus, ...]
    """The feed's is among them."""


@frozen(kw_only=True)
class Timeliness:
    lag: timedelta | None
    """How long an edit may have been waiting to be published. None before the first whole poll."""
    missed: str | None
    """Why the goal is missed, if it is."""


def timeliness(feed: FeedStatus, now: datetime, goal: timedelta) -> Timeliness:
    """Judge by what was delivered and not by the cursor, which moves on as soon as events are in the outbox."""
    polled_at, waiting = feed.progress.polled_at, feed.stream.outbox
    undelivered = f" The outbox holds {waiting:,} undelivered." if waiting else ""
    if polled_at is None:
        return Timeliness(lag=None, missed=f"No poll has finished yet.{undelivered}")
    if is_in_future(polled_at, now):
        return Timeliness(lag=None, missed="The last poll is dated in the future. Check the pollers' clocks.")
    lag = max(now - polled_at, timedelta())
    if lag > goal:
        return Timeliness(lag=lag, missed=f"No poll has finished in time.{undelivered}")
    if (edited_at := _stranded_edit(feed)) and now - edited_at > goal:
        return Timeliness(lag=now - edited_at, missed=f"An overdue edit is not being delivered.{undelivered}")
    return Timeliness(lag=lag, missed=None)


def _stranded_edit(feed: FeedStatus) -> datetime | None:
    """With the lease held, an old edit in the outbox is only a sweep or a backfill at work."""
    if feed.next_message is None or feed.stream.lease_expires_at:
        return None
    try:
        return decode(feed.next_message, IceTradeUpdate).last_update_time
    except InputError:  # A failure event, which carries no edit.
        return None
