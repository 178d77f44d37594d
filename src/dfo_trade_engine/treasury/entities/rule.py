"""The entity and branch of a broker deal, as a function of values."""

from collections.abc import Collection, Mapping
from datetime import datetime

from attrs import evolve, frozen

from dfo_trade_engine.events.broker_deal_entity import TradeReference
from dfo_trade_engine.treasury.entities.history import ClientHistory

FORWARD = "forward_deal"
OF_A_FORWARD = ("drawdown", "fx_settlement", "ndf_settlement")


@frozen(kw_only=True)
class EntitySettings:
    house_entity: str = "EPUK"
    """For a mirror deal and for one with no trade, with `house_branch`."""
    house_branch: str = "EPUK-UK"
    trade_entity: str = "EBU LP"
    stream: str = "treasury-entities"
    """Names the stored position and the Kafka group."""
    wait_limit_hours: float = 24


@frozen(kw_only=True)
class Allocation:
    """Of a trade to a broker deal. One with a blank in it keeps its deal waiting."""

    id: str
    broker_deal_id: str
    trade_kind: str | None
    trade_id: str | None
    allocated_at: datetime | None

    @property
    def trade(self) -> TradeReference | None:
        return TradeReference(kind=self.trade_kind, id=self.trade_id) if self.trade_kind and self.trade_id else None


@frozen(kw_only=True)
class Trade:
    """A spot or a forward has a client and a time. A drawdown or a settlement has its forward."""

    client_id: str | None = None
    created_at: datetime | None = None
    forward_id: str | None = None

    @property
    def forward(self) -> TradeReference | None:
        return TradeReference(kind=FORWARD, id=self.forward_id) if self.forward_id else None


@frozen(kw_only=True)
class Placement:
    """Either an entity and a branch, or what they wait for. The rest is what the answer rests on."""

    entity: str | None = None
    branch: str | None = None
    waits_for: str | None = None
    trade: TradeReference | None = None
    forward: TradeReference | None = None
    client_id: str | None = None
    booked_at: datetime | None = None


def place(
    *,
    is_mirror: bool,
    allocations: Collection[Allocation],
    trades: Mapping[TradeReference, Trade],
    clients: Mapping[str, ClientHistory],
    settings: EntitySettings = EntitySettings(),
) -> Placement:
    """Return where a broker deal is reported, given all of its allocations. What is not known is never guessed."""
    if is_mirror or not allocations:
        return Placement(entity=settings.house_entity, branch=settings.house_branch)
    if blank := [each.id for each in allocations if not (each.trade and each.allocated_at)]:
        return Placement(waits_for=f"broker_deal_allocation:{min(blank)}")
    # By length first, so that 10 comes after 9.
    reference = max(allocations, key=lambda each: (each.allocated_at, len(each.id), each.id)).trade
    assert reference is not None
    forward = trades.get(reference, Trade()).forward
    origin = forward or reference
    trade = trades.get(origin, Trade())
    found = Placement(trade=reference, forward=forward, client_id=trade.client_id, booked_at=trade.created_at)
    if trade.client_id is None or trade.created_at is None:
        return evolve(found, waits_for=origin.key)
    if trade.client_id not in clients:
        return evolve(found, waits_for=f"client:{trade.client_id}")
    if not (branch := clients[trade.client_id].branch_at(trade.created_at)):
        return evolve(found, waits_for=f"history:{trade.client_id}")
    return evolve(found, entity=settings.trade_entity, branch=branch)
