"""How the feed behaves."""

from datetime import UTC, datetime, timedelta

from attrs import Factory, frozen

from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.domain.ledger.brake import BrakeLimits
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings


@frozen(kw_only=True)
class FeedSettings:
    mapping: MappingSettings
    topics: Topics = Factory(Topics)
    books: tuple[str, ...] = ()
    """If any are given, every search is limited to them."""

    start: datetime = datetime(2022, 1, 1, tzinfo=UTC)
    """Where the first poll begins."""
    interval: timedelta = timedelta(minutes=5)
    """Repairs and sweeps pause in time for the next poll."""
    overlap: timedelta = timedelta(minutes=15)
    sweep_interval: timedelta = timedelta(minutes=15)
    reconcile_interval: timedelta = timedelta(days=1)
    brake: BrakeLimits = Factory(BrakeLimits)

    slice_size: int = 2_000
    """The most legs in one database transaction."""
    batch_size: int = 250
    """The most ids in one GetTrades call."""
    trusted_below: int = 100
    """A search reply with fewer ids than this is taken to be whole."""
