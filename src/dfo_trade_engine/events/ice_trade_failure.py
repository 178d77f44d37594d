"""A leg that cannot be published until someone fixes it, keyed by ICE's id."""

from datetime import date, datetime
from typing import Literal

from attrs import frozen

from dfo_trade_engine.identifiers import EburyLegId, IceLegId
from dfo_trade_engine.wording import visible

type Resolution = Literal["fixed", "deleted"]

_LONGEST_QUOTE = 200


@frozen(kw_only=True)
class Violation:
    code: str
    field: str
    """A path into the leg, such as `instrument.notional`. Empty if the whole leg is at fault."""
    value: str | None
    """The offending value as text."""
    message: str
    """Tells support what to do."""


@frozen(kw_only=True)
class LegReference:
    """What support needs to find a leg in ICE and judge its urgency, as far as it could be read."""

    trade_id: int | None = None
    trade_code: str | None = None
    trade_type: str | None = None
    book_name: str | None = None
    counterparty: str | None = None
    last_update_time: datetime | None = None
    expiry_date: date | None = None
    delivery_date: date | None = None


@frozen(kw_only=True)
class IceTradeFailure:
    schema_version: int = 1
    trade_leg_id: IceLegId
    version: int
    """Starts at 1 and rises by one with each event of this leg, through reopenings too."""
    idempotency_key: str
    status: Literal["open", "resolved"]
    resolution: Resolution | None
    violations: tuple[Violation, ...]
    """A resolved failure carries the violations that it last had."""
    first_seen: datetime
    """When the failure was opened, or last reopened."""
    changed_at: datetime
    id: EburyLegId | None
    """The id that the leg is published under, or else the one that it asks for."""
    last_published_version: int | None
    """Set while consumers hold an earlier, valid state of the leg."""
    leg: LegReference

    @property
    def key(self) -> str:
        return str(self.trade_leg_id)


def quote(value: object, longest: int = _LONGEST_QUOTE) -> str | None:
    """Return a value from ICE as text that is short and that any database or encoder accepts."""
    if value is None:
        return None
    text = str(value)
    return visible(text[:longest] + "…" if len(text) > longest else text)
