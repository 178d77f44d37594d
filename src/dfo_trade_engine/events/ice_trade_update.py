"""The full latest state of one trade leg, keyed by Ebury's id."""

from datetime import datetime
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.events.codec import OMIT_IF_DEFAULT, format_time, unstructure
from dfo_trade_engine.events.exact_json import JsonObject, dumps, dumps_sorted
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

type LegStatus = Literal["active", "deleted", "replaced"]


def _identifies_a_state(_: object, __: object, ice: JsonObject) -> None:
    if type(ice.get("tradeLegId")) is not int or type(ice.get("lastUpdateTime")) is not str:
        raise ValueError("ice needs a tradeLegId and a lastUpdateTime")


@frozen(kw_only=True)
class Client:
    id: str


@frozen(kw_only=True)
class LiquidityProvider:
    id: str | None
    name: str


@frozen(kw_only=True)
class Ebury:
    """What the leg means to Ebury. Exactly one of `client` and `liquidity_provider` is set."""

    client: Client | None
    liquidity_provider: LiquidityProvider | None
    portfolio: dict[str, str]
    trade_code: str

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
    last_update_time: datetime
    """ICE's time, or one millisecond after this id's previous event if that is later."""
    replaced_by: EburyLegId | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    creation_time: datetime
    ebury: Ebury
    ice: JsonObject = field(validator=_identifies_a_state)

    @property
    def key(self) -> str:
        return self.id

    @property
    def ice_leg_id(self) -> IceLegId:
        return IceLegId(self.ice["tradeLegId"])

    @property
    def content(self) -> bytes:
        return content_of(self.creation_time, self.ebury, self.ice)


def content_of(creation_time: datetime, ebury: Ebury, ice: JsonObject) -> bytes:
    """Encode the part of an event that is the leg's state. Equal states give equal bytes."""
    return dumps_sorted({"creationTime": format_time(creation_time), "ebury": unstructure(ebury), "ice": ice})


def stamp(
    content: bytes,
    id_: EburyLegId,
    version: int,
    time: datetime,
    status: LegStatus,
    replaced_by: EburyLegId | None = None,
) -> bytes:
    """Make an event of a state. The state is encoded once, to be compared, and not again to be sent."""
    head = {"schemaVersion": 1, "id": id_, "version": version, "idempotencyKey": f"{id_}:{version}", "status": status}
    head["lastUpdateTime"] = format_time(time)
    if replaced_by:
        head["replacedBy"] = replaced_by
    return b"%b,%b" % (dumps(head)[:-1], content[1:])
