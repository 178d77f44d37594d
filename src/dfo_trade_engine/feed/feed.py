"""Everything that the feed's use cases are given, and what they give back."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from attrs import asdict, define, frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.feed.domain.ledger.decisions import Changes
from dfo_trade_engine.feed.ports import CounterpartyDirectory, IcePort, PollStateRepo
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.stages import OrderedMap, in_turn


@define(kw_only=True)
class Report:
    """What a use case has done so far."""

    outcome: Literal["done", "stopped", "lease-held"] = "done"
    read: int = 0
    published: int = 0
    deleted: int = 0
    replaced: int = 0
    failures_opened: int = 0
    """Counts a change to an open failure too."""
    failures_resolved: int = 0
    delivered: int = 0
    """Messages confirmed by the destination, with any left in the outbox by an earlier run."""
    missed: int = 0
    """Legs that this sweep could not find. They are deleted if the next cannot either."""
    swept: bool = False
    alerts: tuple[str, ...] = ()

    def include(self, later: Report) -> None:
        """Add a later report's counts to these, and take the rest from it."""
        for name, value in asdict(later).items():
            setattr(self, name, getattr(self, name) + value if type(value) is int else value)

    def add(self, changes: Changes) -> None:
        statuses = [entry.status for entry in changes.issued]
        self.published += statuses.count("active")
        self.deleted += statuses.count("deleted")
        self.replaced += statuses.count("replaced")
        self.failures_opened += sum(failure.status == "open" for failure in changes.failures)
        self.failures_resolved += sum(failure.status == "resolved" for failure in changes.failures)
        self.missed += sum(sighting.presence == "missed" for sighting in changes.sightings)


@frozen(kw_only=True)
class Step:
    """Told to an onlooker after each slice."""

    job: str
    done: int
    """Legs or messages that this job has been through."""
    total: int | None = None
    """An estimate, where there is one."""
    reached: datetime | None = None


@frozen(kw_only=True)
class Feed:
    ice: IcePort
    directory: CounterpartyDirectory
    repo: PollStateRepo
    publisher: EventPublisher
    clock: Clock
    settings: FeedSettings
    should_stop: Callable[[], bool] = lambda: False
    """Asked after each slice."""
    on_step: Callable[[Step], None] = lambda step: None
    search_stage: OrderedMap = in_turn
    mapping_stage: OrderedMap = in_turn
    relay_stage: OrderedMap = in_turn

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.mapping.timezone

    @property
    def topics(self) -> tuple[str, str]:
        return self.settings.topics.ice_trade_updates, self.settings.topics.ice_trade_failures
