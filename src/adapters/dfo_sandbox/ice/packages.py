"""Booking one package: the client's legs, and their mirror image with a liquidity provider."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from attrs import frozen

from dfo_sandbox.ice.book import Book
from dfo_sandbox.ice.legs import Leg, coded_list
from dfo_sandbox.ice.products import NON_DELIVERABLE_PAIRS, PAIRS, PRODUCTS, LegPlan, Pair, Product

_FIRST_TRADE_ID = 57_000_001
_CODE_OFFSET = 45_000_000
_CENT = Decimal("0.01")
_WHOLE_CURRENCIES = ("JPY", "KRW")
_ENTITIES = (("EPUK", 4102), ("EPBE", 4202))
_TRADERS = ("LDN-FXO-1", "LDN-FXO-2", "MAD-FXO-1", "MAD-FXO-2")
_WEIGHTED_PRODUCTS = [product for product in PRODUCTS.values() for _ in range(product.weight)]


@frozen(kw_only=True)
class _Deal:
    product: Product
    pair: Pair
    rate: Decimal
    notional: Decimal
    premium_rate: Decimal
    buys_base: bool
    separators: bool
    trade_date: date


def next_trade_id(book: Book) -> int:
    return max(_FIRST_TRADE_ID, book.highest_leg_id // 1000 + 1)


def weekday_from(day: date) -> date:
    """Return the day, or the Monday after it if it falls on a weekend."""
    return day + timedelta(days=7 - day.weekday()) if day.weekday() > 4 else day


def money(amount: Decimal, currency: str) -> Decimal:
    return amount.quantize(1 if currency in _WHOLE_CURRENCIES else _CENT)


class Dealer:
    """Makes random packages between the counterparties that a book has now."""

    def __init__(self, book: Book, random: Random) -> None:
        entries = book.counterparties()
        self._clients = [entry.name for entry in entries if entry.type == "Client"]
        self._providers = [entry.name for entry in entries if entry.type != "Client"]
        self._random = random
        if not self._clients:
            raise LookupError("The book has no client to trade with.")

    def package(self, trade_id: int, at: datetime, product: str | None = None) -> list[Leg]:
        """Return the legs of a new package, the client's first. `at` is on the book's wall clock."""
        random = self._random
        deal = self._deal(PRODUCTS[product] if product else random.choice(_WEIGHTED_PRODUCTS), at.date())
        entity, book_id = random.choice(_ENTITIES)
        sides = [(random.choice(self._clients), f"{entity}-CLIENT", book_id, False)]
        if self._providers and random.random() < 0.7:
            sides.append((random.choice(self._providers), f"{entity}-HEDGE", book_id + 1, True))
        code, stamp = f"EBFX{(trade_id - _CODE_OFFSET) % 10**8:08}", str(at)
        coded, custom_fields, schedule = random.random() < 0.9, self._custom_fields(at), self._schedule(deal)
        legs: list[Leg] = []
        for counterparty, book_name, side_book_id, hedge in sides:
            for plan, expiry in schedule:
                number = len(legs) + 1
                header = {
                    "tradeLegId": trade_id * 1000 + number,
                    "tradeId": trade_id,
                    "tradeCode": code,
                    "tradeLegCode": f"{code}{number:03}" if coded else None,
                    "tradeType": plan.instrument,
                    "tradeName": deal.product.name,
                    "tradeDescription": "Back-to-back hedge" if hedge else None,
                    "assetClass": "FX",
                    "bookId": side_book_id,
                    "bookName": book_name,
                    "counterparty": counterparty,
                    "originatingAction": "New",
                    "creationTime": stamp,
                    "lastUpdateTime": stamp,
                }
                legs.append({**header, **_economics(deal, plan, expiry, hedge), "customFields": custom_fields})
        return legs

    def _deal(self, product: Product, trade_date: date) -> _Deal:
        random = self._random
        pair = random.choice(NON_DELIVERABLE_PAIRS if product.name == "NDF" else PAIRS)
        odd_cents = random.randrange(100_000) if random.random() < 0.2 else 0
        return _Deal(
            product=product,
            pair=pair,
            rate=pair.spot * random.randint(9400, 10600) / 10000,
            notional=random.randint(5, 500) * 10_000 + odd_cents * _CENT,
            premium_rate=Decimal(random.randint(40, 250) if product.premium else 0) / 10000,
            buys_base=random.random() < 0.5,
            separators=random.random() < 0.1,
            trade_date=trade_date,
        )

    def _schedule(self, deal: _Deal) -> list[tuple[LegPlan, date]]:
        first = self._random.choice((1, 2, 3, 6, 9, 12))
        return [
            (plan, weekday_from(deal.trade_date + timedelta(days=0 if plan.near else 30 * month)))
            for month in range(first, first + self._random.choice(deal.product.expiries))
            for plan in deal.product.legs
        ]

    def _custom_fields(self, at: datetime) -> list[dict[str, Any]]:
        if self._random.random() < 0.1:
            return []
        executed = max(at - timedelta(seconds=self._random.randrange(300)), at.replace(minute=0, second=0))
        return coded_list({"ExecutionTime": str(executed), "Trader": self._random.choice(_TRADERS)})


def _economics(deal: _Deal, plan: LegPlan, expiry: date, hedge: bool) -> Leg:
    """`buySell` is the counterparty's side. A client who sells the base currency holds the mirror image."""
    pair, cash = deal.pair, deal.product.cash_settled
    notional = money(deal.notional * plan.share, pair.base)
    strike = _level(deal, plan.moneyness)
    if plan.option:
        buys, calls_base = plan.sold == hedge, (plan.option == "Call") == deal.buys_base
    else:
        buys = calls_base = (plan.sold == hedge) == deal.buys_base
    instrument: Leg = {
        "instrumentType": plan.instrument,
        "buySell": "Buy" if buys else "Sell",
        "underlyingAsset": {"baseCurrency": pair.base, "termCurrency": pair.term},
        "notional": f"{notional:,}" if deal.separators else notional,
        "notionalCurrency": pair.base,
        "strike": strike,
        "tradeDate": str(deal.trade_date),
        "expiryDate": str(expiry),
        "deliveryDate": str(weekday_from(weekday_from(expiry + timedelta(1)) + timedelta(1))),
    }
    premium = None
    if plan.option:
        instrument.update(callPut="Call" if calls_base else "Put", style="European", cityCut="NY 10:00 AM")
        premium = {"amount": money(notional * strike * deal.premium_rate, pair.term), "currency": pair.term}
    if plan.barrier:
        instrument["barrier"] = _level(deal, plan.barrier)
    base, term = (pair.base, notional), (pair.term, money(notional * strike, pair.term))
    call, put = (base, term) if calls_base else (term, base)
    return {
        "instrument": instrument,
        "premium": premium,
        "settlement": {
            "type": "CashSettled" if cash else "Deliverable",
            "currency": pair.base if cash else pair.term,
        },
        "fields": [
            {"code": "CallCurrency", "value": call[0]},
            {"code": "CallNotional", "value": f"{call[1]:,}"},
            {"code": "PutCurrency", "value": put[0]},
            {"code": "PutNotional", "value": f"{put[1]:,}"},
        ],
    }


def _level(deal: _Deal, multiple: Decimal) -> Decimal:
    return (deal.rate * (multiple if deal.buys_base else 2 - multiple)).quantize(deal.pair.spot)
