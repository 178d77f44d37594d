"""Reads what an ICE leg trades. `buySell` on an outright and `callPut` are taken to describe the base currency."""

from collections.abc import Mapping
from typing import Any, Literal

from dfo_trade_engine.events.trade_update import (
    Barrier,
    ExerciseStyle,
    Money,
    Payment,
    Product,
    ProductType,
    Rate,
    Settlement,
    Side,
    Trigger,
)
from dfo_trade_engine.trades import ice_values as read
from dfo_trade_engine.trades.settings import TradeSettings
from dfo_trade_engine.trades.terms import OTHER, Gaps, Pair, check_amounts, exchanged, money, quoted

_TYPES: dict[str, ProductType] = {
    "spot": "spot",
    "forward": "forward",
    "ndf": "ndf",
    "swap": "swapLeg",
    "vanilla": "vanillaOption",
    "knockin": "barrierOption",
    "knockout": "barrierOption",
    "europeandigital": "digitalOption",
    "tarf": "targetForward",
}
OUTRIGHTS = ("spot", "forward", "ndf", "swapLeg")
_BARRIERS: dict[str, Literal["knockIn", "knockOut"]] = {"knockin": "knockIn", "knockout": "knockOut"}
_STYLES: dict[str, ExerciseStyle] = {"european": "european", "american": "american"}
_SETTLEMENTS = {"deliverable": "delivery", "cashsettled": "cash"}
_BUYS = {"buy": True, "sell": False}
_CALLS = {"call": True, "put": False}
_DELIVERY = Settlement(type="delivery")


def read_product(leg: Mapping[str, Any], settings: TradeSettings, gaps: Gaps) -> Product:
    return _Reading(leg, settings, gaps).product()


class _Reading:
    def __init__(self, leg: Mapping[str, Any], settings: TradeSettings, gaps: Gaps) -> None:
        self._leg, self._settings, self._gaps = leg, settings, gaps
        self._instrument = instrument = read.part(leg, "instrument")
        self._fields = read.part(leg, "fields")
        asset = read.part(instrument, "underlyingAsset")
        self._pair = _pair(read.text(asset.get("baseCurrency")), read.text(asset.get("termCurrency")))
        self._buys = read.choice(instrument.get("buySell"), _BUYS)
        notional = read.decimal(instrument.get("notional"))
        currency = read.text(instrument.get("notionalCurrency"))
        self._notional = gaps.require("notional", money(currency, notional, gaps, "notional"))

    def product(self) -> Product:
        instrument, gaps = self._instrument, self._gaps
        written = instrument.get("instrumentType")
        kind = gaps.require("productType", read.choice(written, _TYPES), written) or "other"
        settlement = self._settlement()
        if kind == "forward" and settlement and settlement.type == "cash":
            kind = "ndf"
        elif kind == "ndf" and settlement is _DELIVERY:
            gaps.contradictory("settlement", "A non-deliverable forward is marked for delivery.")
        if kind in OUTRIGHTS:
            terms = self._outright()
        elif kind == "other":
            terms = {"strike": quoted(self._pair, read.decimal(instrument.get("strike")), Gaps(), "strike")}
        else:
            terms = self._option(kind)
        expiry = read.day(instrument.get("expiryDate"))
        if kind == "ndf" or kind not in OUTRIGHTS:
            terms["expiry_date"] = expiry if kind == "other" else gaps.require("expiryDate", expiry)
        if kind != "barrierOption" and read.at(self._leg, self._settings.barrier_field):
            gaps.contradictory("barrier", "The source gives a barrier for a product that has none.")
        value_date = gaps.require("valueDate", read.day(instrument.get("deliveryDate")))
        return Product(type=kind, notional=self._notional, value_date=value_date, settlement=settlement, **terms)

    def _outright(self) -> dict[str, Any]:
        if read.decimal(read.part(self._leg, "premium").get("amount")):
            self._gaps.contradictory("premium", "The source gives a premium for a product that has none.")
        if read.choice(self._instrument.get("style"), _STYLES) == "american":
            self._gaps.contradictory("valueDate", "The source allows delivery before the value date.")
        rate = self._rate("exchangeRate")
        if self._buys is None or self._pair is None:
            self._gaps.require("sides", None, self._pair and self._instrument.get("buySell"))
        elif currencies := self._called_and_put(self._buys):
            first, second = exchanged(self._settings.buy_sell_side, currencies, *self._amounts(currencies, rate))
            return {"exchange_rate": rate, "exchanged_currency1": first, "exchanged_currency2": second}
        return {"exchange_rate": rate}

    def _option(self, kind: ProductType) -> dict[str, Any]:
        instrument, gaps = self._instrument, self._gaps
        side, style, cut = self._settings.buy_sell_side, instrument.get("style"), read.text(instrument.get("cityCut"))
        buyer = None if self._buys is None else side if self._buys else OTHER[side]
        terms: dict[str, Any] = {
            "buyer": gaps.require("sides", buyer, instrument.get("buySell")),
            "seller": buyer and OTHER[buyer],
            "exercise_style": gaps.require("exerciseStyle", read.choice(style, _STYLES), style),
            "cut": gaps.require("cut", cut and read.cut(cut)),
            "premium": self._premium(buyer),
        }
        currencies = self._called_and_put(read.choice(instrument.get("callPut"), _CALLS))
        if kind == "digitalOption":
            return terms | {"trigger": self._trigger(currencies)}
        strike = terms["strike"] = self._rate("strike")
        if currencies:
            terms["call_currency_amount"], terms["put_currency_amount"] = self._amounts(currencies, strike)
        if kind == "barrierOption":
            terms["barrier"] = self._barrier()
        elif kind == "targetForward":
            gaps.missing("target")
            gaps.missing("fixingSchedule")
        return terms

    def _called_and_put(self, base_is_called: bool | None) -> Pair | None:
        """Return the currency received and the one paid, if the flag and the named currencies leave no doubt."""
        call, put = read.text(self._fields.get("CallCurrency")), read.text(self._fields.get("PutCurrency"))
        pair = self._pair
        if pair is None or base_is_called is None:
            named = _pair(call, put)
            if named is None or pair in (None, named, named[::-1]):
                return self._gaps.require("sides", named)
        else:
            flagged = pair if base_is_called else (pair[1], pair[0])
            if call in (None, flagged[0]) and put in (None, flagged[1]):
                # With a notional in the other currency, a flag alone might be meant of that one.
                certain = call or put or self._instrument.get("notionalCurrency") == pair[0]
                return self._gaps.require("sides", flagged if certain else None)
        self._gaps.contradictory("sides", "The source disagrees with itself on which currency is received.")
        return None

    def _amounts(self, currencies: Pair, rate: Rate | None) -> tuple[Money | None, Money | None]:
        if self._notional and self._notional.currency not in currencies:
            self._gaps.contradictory("notional", "The notional is in neither of the currencies traded.")
        call, put = self._amount(currencies[0], "CallNotional"), self._amount(currencies[1], "PutNotional")
        check_amounts(call, put, rate, self._gaps)
        return call, put

    def _amount(self, currency: str, code: str) -> Money | None:
        amount, notional = read.decimal(self._fields.get(code)), self._notional
        if notional and notional.currency == currency:
            if amount is None or amount == notional.amount:
                return notional
            self._gaps.contradictory("amounts", "The notional differs from the amount in its currency.")
        return money(currency, amount, self._gaps, "amounts")

    def _rate(self, term: str) -> Rate | None:
        return quoted(self._pair, read.decimal(self._instrument.get("strike")), self._gaps, term)

    def _premium(self, buyer: Side | None) -> Payment | None:
        premium = read.part(self._leg, "premium")
        amount, currency = read.decimal(premium.get("amount")), read.text(premium.get("currency"))
        if amount is None or currency is None or amount < 0:
            return self._gaps.require("premium", None, currency and amount)
        if buyer is None:
            return None
        return Payment(payer=buyer, receiver=OTHER[buyer], currency=currency, amount=amount.copy_abs())

    def _settlement(self) -> Settlement | None:
        settlement = read.part(self._leg, "settlement")
        written = settlement.get("type")
        kind = self._gaps.require("settlement", read.choice(written, _SETTLEMENTS), written)
        if kind != "cash":
            return _DELIVERY if kind else None
        currency = self._gaps.require("settlementCurrency", read.text(settlement.get("currency")))
        return Settlement(type="cash", currency=currency)

    def _barrier(self) -> Barrier | None:
        level = read.decimal(read.at(self._leg, self._settings.barrier_field))
        rate = quoted(self._pair, level, self._gaps, "barrier")
        self._gaps.missing("barrierDirection")
        kind = read.choice(self._instrument.get("instrumentType"), _BARRIERS)
        return Barrier(type=kind, trigger_rate=rate) if kind else None

    def _trigger(self, currencies: Pair | None) -> Trigger | None:
        """Nothing says whether the notional is the payout."""
        self._gaps.missing("payout")
        if (rate := self._rate("trigger")) is None or currencies is None:
            return None
        return Trigger(condition="above" if currencies[0] == rate.base else "below", trigger_rate=rate)


def _pair(first: str | None, second: str | None) -> Pair | None:
    return (first, second) if first and second and first != second else None
