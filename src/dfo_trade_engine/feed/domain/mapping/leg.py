"""A trade leg on its way in: as ICE sent it, as we read it, and as it is mapped or rejected."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

from attrs import Factory, frozen

from dfo_trade_engine.events.exact_json import JsonObject, loads_strictly
from dfo_trade_engine.events.ice_trade_failure import LegReference, Violation
from dfo_trade_engine.events.ice_trade_update import Ebury
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

type ParsedLeg = Mapping[str, Any]
"""A leg whose numbers are `int` or `Decimal` and never `float`."""


class EncodedLeg(NamedTuple):
    """A leg that stays JSON until it is mapped, in a sixth of the memory."""

    leg_id: int
    json: bytes


type RawLeg = ParsedLeg | EncodedLeg
"""One item of a GetTrades reply."""


def parsed(raw: RawLeg) -> ParsedLeg:
    """JSON that Python cannot hold raises `ValueError`, `ArithmeticError` or `RecursionError`."""
    leg: ParsedLeg = loads_strictly(raw.json) if isinstance(raw, EncodedLeg) else raw
    return leg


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
    content: bytes
    """`creation_time`, `ebury` and `ice` as JSON. Two states are the same if these bytes are."""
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
