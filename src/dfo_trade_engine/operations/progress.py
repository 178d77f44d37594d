"""How far the feed has come. The feed stores it, and every process's status reads it."""

from datetime import datetime

from attrs import frozen

from dfo_trade_engine.clock import EARLIEST
from dfo_trade_engine.identifiers import IceLegId


@frozen(kw_only=True)
class Sweep:
    """A sweep under way."""

    number: int
    fetches_all: bool
    """True for a reconciliation."""
    started_at: datetime
    reached: datetime = EARLIEST
    """Legs last updated before this have been swept."""
    searches: int = 0


@frozen(kw_only=True)
class Progress:
    """How far the feed has come."""

    source: str | None = None
    """The ICE host that the database is tied to."""
    cursor: datetime | None = None
    polled_at: datetime | None = None
    """When a window was last searched to its end and delivered."""
    directory_digest: str | None = None
    settings_digest: str | None = None
    has_own_rules: bool = False
    last_failure_retried: IceLegId | None = None
    sweep: Sweep | None = None
    sweeps_started: int = 0
    unswept_since: datetime | None = None
    """When the last whole sweep began or, before any, the first poll."""
    sweep_due: datetime | None = None
    reconcile_due: datetime | None = None
