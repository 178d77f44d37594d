"""The feed's own sections, and how all that it reads becomes `FeedSettings`."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from attrs import field, fields, frozen

from dfo_ice.settings import IceSettings
from dfo_runner.settings import Settings
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.domain.ledger.brake import BrakeLimits
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings, Rule
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.validators import A_DAY, between, must_be

_CORE = fields(FeedSettings)
_A_YEAR = 366 * A_DAY
_past = must_be("in the past. It is read as UTC unless it has an offset", lambda moment: moment <= datetime.now(UTC))


def _ranged(default: Any, low: float, high: float) -> Any:
    return field(
        default=default.total_seconds() if isinstance(default, timedelta) else default, validator=between(low, high)
    )


@frozen(kw_only=True)
class CounterpartySettings:
    file: Path | None = None
    """A CSV directory to use in place of ICE's."""


@frozen(kw_only=True)
class PollSettings:
    start: datetime = field(default=_CORE.start.default, validator=_past)
    interval_seconds: float = _ranged(_CORE.interval.default, 0.01, _A_YEAR)
    overlap_seconds: float = _ranged(_CORE.overlap.default, 0, _A_YEAR)
    lease_seconds: float = _ranged(60, 1, 86_400)
    sweep_seconds: float = _ranged(_CORE.sweep_interval.default, 0, _A_YEAR)
    reconcile_seconds: float = _ranged(_CORE.reconcile_interval.default, 0, _A_YEAR)
    slice_size: int = _ranged(_CORE.slice_size.default, 1, 100_000)
    trusted_below: int = _ranged(_CORE.trusted_below.default, 1, 10_000_000)


def mapping_settings(settings: Settings, rules: Iterable[Rule] = ()) -> MappingSettings:
    zone = ZoneInfo(settings.value(IceSettings, "timezone"))
    return settings.section(MappingSettings, timezone=zone, rules=tuple(rules))


def feed_topics(settings: Settings) -> Topics:
    topics = settings.section(Topics)
    if topics.ice_trade_updates == topics.ice_trade_failures:
        raise SettingsError("DFO_TOPICS_ICE_TRADE_UPDATES and DFO_TOPICS_ICE_TRADE_FAILURES must differ.")
    return topics


def feed_settings(settings: Settings, rules: Iterable[Rule] = ()) -> FeedSettings:
    """ICE's address is not asked for, since a host with an `IcePort` of its own has none."""
    poll = settings.section(PollSettings)
    return FeedSettings(
        mapping=mapping_settings(settings, rules),
        topics=feed_topics(settings),
        books=settings.value(IceSettings, "books"),
        batch_size=settings.value(IceSettings, "batch_size"),
        brake=settings.section(BrakeLimits),
        start=poll.start,
        interval=timedelta(seconds=poll.interval_seconds),
        overlap=timedelta(seconds=poll.overlap_seconds),
        sweep_interval=timedelta(seconds=poll.sweep_seconds),
        reconcile_interval=timedelta(seconds=poll.reconcile_seconds),
        slice_size=poll.slice_size,
        trusted_below=poll.trusted_below,
    )
