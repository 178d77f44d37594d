"""Who owns each type and subtype: BOS, until an operator says otherwise."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from attrs import frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.instrument import (
    AGGREGATE,
    CASH_FLOW,
    DEAL_SET,
    DEAL_SET_SPOT_BOOK,
    END_OF_DAY_RECON,
    FX_DEAL,
)
from dfo_trade_engine.treasury.service.building import BROKER_DEAL, DEAL_SUBTYPES
from dfo_trade_engine.treasury.service.claims import Claim, Owner
from dfo_trade_engine.treasury.service.ice import ICE
from dfo_trade_engine.treasury.service.settings import Input

_ANY = "KIND"

BUILT_FROM: Mapping[str, Input] = {
    DEAL_SET: "bos-changes",
    **{f"{FX_DEAL}/{subtype}": "bos-changes" for subtype in DEAL_SUBTYPES.values()},
    f"{FX_DEAL}/{BROKER_DEAL}": "broker-deals",
    f"{CASH_FLOW}/{_ANY}": "bos-changes",
    f"{AGGREGATE}/{_ANY}": "bos-changes",
    DEAL_SET_SPOT_BOOK: "bos-changes",
    END_OF_DAY_RECON: "bos-changes",
}
"""What can change owner, and the input that the service builds it from. `KIND` is any kind of cash flow."""


@frozen(kw_only=True)
class Switch:
    kind: str
    """A type, or `type/subtype`."""
    owner: Owner
    at: datetime
    by: str
    why: str
    positions: dict[str, int]
    """The next offset of each `topic/partition` at the moment of the switch."""


class Owners:
    def __init__(self, switches: Iterable[Switch]) -> None:
        self.latest = {switch.kind: switch for switch in switches}

    def of(self, kind: str) -> Owner:
        return self.latest[kind].owner if kind in self.latest else "bos"

    def count(self, claim: Claim) -> bool:
        """Say whether the claim is the owner's, or tells of a change from before its side gave up the kind."""
        if claim.subtype == ICE and claim.owner == "service":
            return True
        switch = self.latest.get(f"{claim.type}/{claim.subtype}" if claim.subtype else claim.type)
        if switch is None:
            return claim.owner == "bos"
        return claim.owner == switch.owner or claim.at < switch.at


def input_of(kind: str, owner: Owner) -> Input:
    """Return the input that the owner's instruments of a kind come from."""
    type_, _, subtype = kind.partition("/")
    built_from = BUILT_FROM.get(kind) or (BUILT_FROM.get(f"{type_}/{_ANY}") if subtype else None)
    if built_from is None:
        raise SettingsError(f"{kind!r} cannot change owner. Choose from: {', '.join(BUILT_FROM)}.")
    return built_from if owner == "service" else "bos-instruments"
