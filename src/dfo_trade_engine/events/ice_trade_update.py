"""The full latest state of one trade leg, keyed by Ebury's id."""

from datetime import datetime
from typing import Literal, TypeAlias

from attrs import field, frozen

from dfo_trade_engine.events.codec import OMIT_IF_DEFAULT
from dfo_trade_engine.events.exact_json import JsonObject
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

LegStatus: TypeAlias = Literal["active", "deleted", "replaced"]


def _identifies_a_state(_: object, __: object, ice: JsonObject) -> None:
    if type(ice.get("tradeLegId")) is not int or type(ice.get("lastUpdateTime")) is not str:
        raise ValueError("ice needs a tradeLegId and a lastUpdateTime")


@frozen(kw_only=True)
class Client:
    id: str


@frozen(kw_only=True)
class LiquidityProvider:
    name: str
    id: str | None


@frozen(kw_only=True)
class Ebury:
    """What the leg means to Ebury. Exactly one of `client` and `liquidity_provider` is set."""

    client: Client | None
    liquidity_provider: LiquidityProvider | None
    trade_code: str
    portfolio: dict[str, str]

    @property
    def client_id(self) -> str | None:
        return self.client.id if self.client else None


@frozen(kw_only=True)
class IceTradeUpdate:
    schema_version: int = 1
    id: EburyLegId
    version: int
    """Starts at 1 and rises by one with each event of this id."""
    idempotency_key: str
    status: LegStatus
    """A deleted or replaced leg carries its last known state."""
    replaced_by: EburyLegId | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    creation_time: datetime
    last_update_time: datetime
    """ICE's time, or one millisecond after this id's previous event if that is later."""
    ebury: Ebury
    ice: JsonObject = field(validator=_identifies_a_state)

    @property
    def key(self) -> str:
        return self.id

    @property
    def ice_leg_id(self) -> IceLegId:
        return IceLegId(self.ice["tradeLegId"])
