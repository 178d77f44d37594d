"""What the treasury service is told."""

from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from attrs import field, frozen, validators

from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import SettingsError

type Input = Literal["bos-instruments", "bos-changes", "broker-deals", "ice-trades"]
type Period = Literal["day", "week", "month"]


@frozen(kw_only=True)
class ServiceSettings:
    start: datetime
    """When BOS began to write its instruments to the table. Whatever happened before is in Quantum already."""
    inputs: tuple[Input, ...] = choices(Input)
    stream: str = "treasury"
    """Names the service's stored positions and its Kafka group."""
    timezone: str = "Europe/London"
    """A business date ends at midnight here."""
    aggregate_period: Period = "day"
    send_ice_history: bool = False
    """Send even the ICE trades that had matured before the start."""
    wait_hours: int = field(default=24, validator=validators.gt(0))
    """How long an instrument waits at the gate before it is a dead letter."""

    def __attrs_post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise SettingsError(f"DFO_TREASURY_TIMEZONE is {self.timezone!r}, not one like Europe/London.") from None
