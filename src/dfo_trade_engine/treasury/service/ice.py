"""Builds instruments from trade updates. BOS's own trades reach Quantum by BOS's topics, and never from these."""

from datetime import datetime

from dfo_trade_engine.events.instrument import DEAL_SET, FX_DEAL
from dfo_trade_engine.events.trade_update import Money, Payment, Product, Rate, TradeUpdate
from dfo_trade_engine.treasury.service.claims import Claim, Value, as_fields

ICE = "ice"
"""The subtype of an ICE trade and of its deal set. BOS knows neither, so the service always owns them."""

_NOT_TERMS = ("capacity", "executionTime", "trader")


def claims_of_trade(trade: TradeUpdate, start: datetime | None) -> list[Claim]:
    """Return the trade's claim, after that of its deal set: one for each package, which is never deleted."""
    if trade.source != "ICE":
        return []
    deal_set = trade.package.id if trade.package else trade.id
    source, at, deleted = f"TradeUpdate:{trade.id}:{trade.version}", trade.last_update_time, trade.status != "active"
    party = trade.counterparty.id or trade.counterparty.name
    fields = {"counterparty": party, "dealSet": deal_set, "tradeDate": trade.trade_date, "lifecycle": trade.lifecycle}
    lacks = [gap.term for gap in trade.incomplete if gap.term not in _NOT_TERMS] + ([] if party else ["counterparty"])
    is_spent = start is not None and _was_over_by(trade, start)
    deal = Claim(
        owner="service",
        type=FX_DEAL,
        subtype=ICE,
        id=trade.id,
        fields=as_fields(fields | _terms(trade.product)),
        at=at,
        source=source,
        deleted=deleted,
        is_exclusive=True,
        is_spent=is_spent,
        lacks=() if deleted else tuple(dict.fromkeys(lacks)),
    )
    its_set = Claim(
        owner="service",
        type=DEAL_SET,
        subtype=ICE,
        id=deal_set,
        fields={"name": deal_set},
        at=at,
        source=source,
        is_exclusive=True,
        is_spent=is_spent,
    )
    return [deal] if deleted else [its_set, deal]


def _was_over_by(trade: TradeUpdate, moment: datetime) -> bool:
    settles = trade.product.value_date
    return settles is not None and settles < moment.date() and trade.last_update_time < moment


def _terms(product: Product) -> dict[str, Value]:
    bought, sold = _exchanged(product)
    premium, barrier, trigger, settlement = product.premium, product.barrier, product.trigger, product.settlement
    return {
        "product": product.type,
        **_money("buy", bought),
        **_money("sell", sold),
        **_rate("rate", product.exchange_rate or product.strike),
        "valueDate": product.value_date,
        "expiryDate": product.expiry_date,
        "optionBuyer": product.buyer,
        "exerciseStyle": product.exercise_style,
        "cut": product.cut.name if product.cut else None,
        **_money("premium", premium),
        "premiumPayer": premium.payer if premium else None,
        "settlement": settlement.type if settlement else None,
        "settlementCurrency": settlement.currency if settlement else None,
        "barrierType": barrier.type if barrier else None,
        **_rate("barrier", barrier.trigger_rate if barrier else None),
        "triggerCondition": trigger.condition if trigger else None,
        **_rate("trigger", trigger.trigger_rate if trigger else None),
    }


def _exchanged(product: Product) -> tuple[Money | Payment | None, Money | Payment | None]:
    """Return what Ebury receives and what it pays. For an option, that is on exercise."""
    if product.buyer:
        call, put = product.call_currency_amount, product.put_currency_amount
        return (call, put) if product.buyer == "ebury" else (put, call)
    by_receiver = {each.receiver: each for each in (product.exchanged_currency1, product.exchanged_currency2) if each}
    return by_receiver.get("ebury"), by_receiver.get("counterparty")


def _money(name: str, money: Money | Payment | None) -> dict[str, Value]:
    return {f"{name}Currency": money.currency, f"{name}Amount": money.amount} if money else {}


def _rate(name: str, rate: Rate | None) -> dict[str, Value]:
    return {name: rate.rate, f"{name}Pair": rate.base + rate.term} if rate else {}
