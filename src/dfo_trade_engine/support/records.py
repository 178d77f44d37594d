"""What support reads from the feed, and what it remembers for itself."""

from datetime import datetime
from typing import NamedTuple

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.operations.alerts import Alert


@frozen(kw_only=True)
class Freshness:
    polled_at: datetime | None
    """When ICE was last searched to the present and the result delivered."""
    undelivered: int
    alerts: tuple[Alert, ...]


@frozen(kw_only=True)
class Standing:
    """What keeps the feed from acting on a leg, other than a failure."""

    leg_id: IceLegId
    held_for: str | None = None
    """The drastic change that waits at the brake."""
    suspect_since: datetime | None = None
    """Since when ICE has been showing an older state than the last one read."""
    is_missing: bool = False
    """A sweep did not find it, and it has yet to be deleted."""
    is_queued: bool = False
    """The next poll reads it again."""


class Episode(NamedTuple):
    """One unbroken time for which a leg was a failure."""

    opened_at: datetime
    closed_at: datetime | None


@frozen(kw_only=True)
class Snooze:
    leg_id: IceLegId
    first_seen: datetime
    """That of the failure which was snoozed. A leg that is fixed and fails again is news."""
    until: datetime
    by: str
    why: str

    def covers(self, failure: IceTradeFailure, now: datetime) -> bool:
        return failure.status == "open" and failure.first_seen == self.first_seen and now < self.until


@frozen(kw_only=True)
class Told:
    """What one recipient has been mailed about one leg."""

    leg_id: IceLegId
    first_seen: datetime
    version: int
    """That of the failure as it was last mailed."""
    faults: frozenset[str]


@frozen(kw_only=True)
class Recipient:
    address: str
    mailed_at: datetime | None = None
    reminded_at: datetime
    """When the last daily mail went, or else when the address was first seen."""
