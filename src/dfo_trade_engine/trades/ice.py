"""Translates the first topic's events, one for one."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from dfo_trade_engine.consuming.publishing import output_of
from dfo_trade_engine.consuming.records import Reader, converted, events_of
from dfo_trade_engine.delivery.messages import Output
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.ice_trade_update import Ebury, IceTradeUpdate
from dfo_trade_engine.events.trade_update import (
    Capacity,
    Counterparty,
    Execution,
    Lifecycle,
    Package,
    Product,
    TradeUpdate,
)
from dfo_trade_engine.trades import ice_values as read
from dfo_trade_engine.trades.ice_products import OUTRIGHTS, read_product
from dfo_trade_engine.trades.settings import TradeSettings
from dfo_trade_engine.trades.terms import Gaps

ID_PREFIX = "EBFX"

_LIFECYCLES: dict[str, Lifecycle] = {
    "new": "live",
    "amendment": "live",
    "exercise": "exercised",
    "earlytermination": "terminated",
}
_CAPACITIES: dict[str, Capacity] = {"deal": "DEAL", "mtch": "MTCH", "aotc": "AOTC"}


def ice_reader(settings: TradeSettings) -> Reader[Output]:
    """It can be pickled and gives encoded events, so that all of the work can go to another process."""
    return converted(converted(events_of(IceTradeUpdate), partial(translate_ice, settings=settings)), output_of)


def translate_ice(event: IceTradeUpdate, settings: TradeSettings) -> TradeUpdate:
    """Every leg gives an event, whatever its product and whatever it lacks."""
    if not event.id.startswith(ID_PREFIX):
        raise InputError(f"The id of an ICE trade update must start with {ID_PREFIX}.")
    leg, gaps = event.ice, Gaps()
    product = read_product(leg, settings, gaps)
    return TradeUpdate(
        id=event.id,
        version=event.version,
        idempotency_key=event.idempotency_key,
        status=event.status,
        replaced_by=event.replaced_by,
        source="ICE",
        source_side=settings.buy_sell_side,
        creation_time=event.creation_time,
        last_update_time=event.last_update_time,
        counterparty=_counterparty(event.ebury),
        package=Package(id=event.ebury.trade_code, name=read.text(leg.get("tradeName"))),
        portfolio=event.ebury.portfolio,
        lifecycle=_lifecycle(leg.get("originatingAction"), product, gaps),
        trade_date=gaps.require("tradeDate", read.day(read.part(leg, "instrument").get("tradeDate"))),
        execution=_execution(leg, settings, gaps),
        product=product,
        incomplete=tuple(gaps),
    )


def _lifecycle(action: object, product: Product, gaps: Gaps) -> Lifecycle:
    lifecycle = gaps.require("lifecycle", read.choice(action, _LIFECYCLES), action)
    if lifecycle == "exercised" and product.type in OUTRIGHTS:
        # It may be the deal that an option's exercise gave rise to, whose payments are still to be made.
        gaps.contradictory("lifecycle", "The source gives an exercise for a product that has none.")
        return "unknown"
    return lifecycle or "unknown"


def _counterparty(ebury: Ebury) -> Counterparty:
    if ebury.client:
        return _client(ebury.client.id)
    if provider := ebury.liquidity_provider:
        return Counterparty(role="liquidityProvider", id=provider.id, name=provider.name)
    raise InputError("The ICE trade update has neither a client nor a liquidity provider.")


@lru_cache(maxsize=16_384)
def _client(client_id: str) -> Counterparty:
    return Counterparty(role="client", id=client_id)


def _execution(leg: Mapping[str, Any], settings: TradeSettings, gaps: Gaps) -> Execution:
    """Each may be absent with no gap, but not unreadable."""
    time, capacity = read.at(leg, settings.execution_time_field), read.at(leg, settings.capacity_field)
    trader = read.at(leg, settings.trader_field)
    name = str(trader) if type(trader) is int else read.text(trader)
    return Execution(
        time=gaps.require("executionTime", read.moment(time), time) if time else None,
        trader=gaps.require("trader", name, trader) if trader else None,
        capacity=gaps.require("capacity", read.choice(capacity, _CAPACITIES), capacity) if capacity else None,
    )
