"""A trade leg on its way in: as ICE sent it, as we read it, and as it is mapped or rejected."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, TypeAlias

from attrs import Factory, frozen

from dfo_trade_engine.events.exact_json import JsonObject
from dfo_trade_engine.events.ice_trade_failure import LegReference, Violation
from dfo_trade_engine.events.ice_trade_update import Ebury
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

RawLeg: TypeAlias = Mapping[str, Any]
"""One item of a GetTrades reply, parsed so that its numbers are `int` or `Decimal` and never `float`."""


@frozen(kw_only=True)
class TradeLeg:
    """A leg with its values read. One that is absent or could not be read is None."""

    leg_id: IceLegId | None
    trade_code: str | None
    leg_code: str | None
    book: str | None
    counterparty: str | None
    created_at: datetime | None
    updated_at: datetime | None
    trade_date: date | None
    expiry_date: date | None
    delivery_date: date | None
    ice: JsonObject
    """The whole leg, simplified as in the event: amounts are decimal strings and lists of codes are objects."""

    def get(self, path: str) -> Any:
        """Return the value at a path such as `instrument.notional`, or None."""
        return value_at(self.ice, path)


@frozen(kw_only=True)
class MappedLeg:
    """A valid leg: an event's content. It has no version, since only the ledger can give one."""

    id: EburyLegId
    creation_time: datetime
    last_update_time: datetime
    ebury: Ebury
    ice: JsonObject
    content_hash: bytes
    source: TradeLeg


@frozen(kw_only=True)
class Rejection:
    """An invalid leg, with everything that is wrong with it."""

    violations: tuple[Violation, ...]
    id: EburyLegId | None = None
    """The id that the leg asks for, if that much is well formed."""
    reference: LegReference = Factory(LegReference)
    source: TradeLeg | None = None


def value_at(node: Any, path: str) -> Any:
    if "." not in path:
        return node.get(path)
    for key in path.split("."):
        node = node.get(key) if isinstance(node, dict) else None
    return node
