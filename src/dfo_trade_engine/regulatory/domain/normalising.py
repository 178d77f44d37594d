"""Takes from a trade event what a report needs. Nothing that the source does not give is made up."""

import re
from decimal import Context, Decimal

from dfo_trade_engine.events.trade_update import Money, Payment, Product, Settlement, Side, TradeUpdate
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.regulatory.domain.records import Amount, Terms

_OUTRIGHTS = ("spot", "forward", "ndf", "swapLeg")
_PACKAGE = re.compile("[A-Z0-9]{1,35}").fullmatch
_WIDE = Context(prec=400, traps=[])
_PRICE_STEP = Decimal("1E-13")
_SPOILS = {
    "sides": ("buyer",),
    "notional": ("quantity",),
    "amounts": ("quantity", "price"),
    "exchangeRate": ("price",),
    "premium": ("price",),
    "settlement": ("instrument",),
    "valueDate": ("instrument",),
    "barrier": ("instrument",),
    "capacity": ("capacity",),
}


def normalise(event: TradeUpdate) -> Terms:
    product, party, execution = event.product, event.counterparty, event.execution
    doubts = [gap for gap in event.incomplete if gap.reason != "missing" and gap.term in _SPOILS]
    spoilt = {term for gap in doubts for term in _SPOILS[gap.term]}
    buyer, quantity, price, instrument = _outright(product) if product.type in _OUTRIGHTS else _option(product)
    return Terms(
        active=event.status == "active",
        product=product.type,
        delivered=bool(product.settlement and product.settlement.type == "delivery") and "instrument" not in spoilt,
        is_client=party.role == "client",
        counterparty=reference_key(party.id or party.name or ""),
        instrument=reference_key(instrument) if instrument and "instrument" not in spoilt else None,
        trader=reference_key(execution.trader) if execution.trader else None,
        capacity=execution.capacity,
        capacity_doubted="capacity" in spoilt,
        execution_time=execution.time,
        buyer=None if "buyer" in spoilt else buyer,
        notional=_amount(product.notional),
        quantity=None if "quantity" in spoilt else quantity,
        price=None if "price" in spoilt else price,
        package=_link(event.source, event.package.id) if event.package else None,
        doubts=tuple(gap.message for gap in doubts),
    )


def reference_key(text: str) -> str:
    """Case and spacing mean nothing in a key of reference data."""
    return storable_key(" ".join(text.upper().split()))


def _outright(product: Product) -> tuple[Side | None, Amount | None, Amount | None, str | None]:
    """The buyer receives the alphabetically first currency."""
    first, second, rate = product.exchanged_currency1, product.exchanged_currency2, product.exchange_rate
    buyer = first.receiver if first else second.payer if second else None
    if rate is None:
        return buyer, None, None, None
    base = next((each for each in (first, second) if each and each.currency == rate.base), None)
    name = None
    if product.value_date and product.settlement:
        name = f"{product.type}/{rate.currency1}{rate.currency2}/{product.value_date}/{_settled(product.settlement)}"
    return buyer, _amount(base), (rate.rate, rate.term), name


def _option(product: Product) -> tuple[Side | None, Amount | None, Amount | None, str | None]:
    """The buyer holds the right, and the price is the premium for each unit of the quantity."""
    call, put, trigger = product.call_currency_amount, product.put_currency_amount, product.trigger
    rate = trigger.trigger_rate if trigger else product.strike
    if rate is None:
        return product.buyer, None, None, None
    base, called = product.notional, None
    if trigger:
        called = rate.base if trigger.condition == "above" else rate.term
    else:
        base = next((each for each in (call, put) if each and each.currency == rate.base), None)
        called = call.currency if call else None
    price = name = None
    if base and product.premium and base.amount > 0:
        each = _WIDE.quantize(_WIDE.divide(product.premium.amount, base.amount), _PRICE_STEP)
        price = (_WIDE.normalize(each), product.premium.currency) if each.is_finite() else None
    if called and product.expiry_date and product.settlement and product.exercise_style:
        name = (
            f"{product.type}/{rate.currency1}{rate.currency2}/{product.expiry_date}/{_settled(product.settlement)}"
            f"/{called}-call/{product.exercise_style}"
        )
    return product.buyer, _amount(base), price, name


def _settled(settlement: Settlement) -> str:
    return f"cash-{settlement.currency}" if settlement.type == "cash" and settlement.currency else settlement.type


def _amount(money: Money | Payment | None) -> Amount | None:
    return (money.amount, money.currency) if money else None


def _link(source: str, package: str) -> str:
    return package if _PACKAGE(package) else trn_of(source, package, "PACKAGE")[:35]
