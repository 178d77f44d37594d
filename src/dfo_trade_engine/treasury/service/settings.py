"""What the treasury service is told."""

from datetime import datetime
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.choices import choices
from dfo_trade_engine.validators import above_zero, time_zone

type Input = Literal["bos-instruments", "bos-changes", "broker-deals", "ice-trades"]
type Period = Literal["day", "week", "month"]


@frozen(kw_only=True)
class ServiceSettings:
    PREFIX = "DFO_TREASURY"

    start: datetime
    """When BOS began to write its instruments to the table. Whatever happened before is in Quantum already."""
    inputs: tuple[Input, ...] = choices(Input)
    stream: str = "treasury"
    """Names the service's stored positions and its Kafka group."""
    timezone: str = field(default="Europe/London", validator=time_zone)
    """A business date ends at midnight here."""
    aggregate_period: Period = "day"
    send_ice_history: bool = False
    """Send even the ICE trades that had matured before the start."""
    wait_hours: int = field(default=24, validator=above_zero())
    """How long an instrument waits at the gate before it is a dead letter."""
