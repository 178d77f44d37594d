"""Valid test data that a test varies only where it cares."""

from collections.abc import Mapping
from copy import deepcopy
from decimal import Decimal
from typing import Any, Final

from dfo_trade_engine.feed.domain.mapping.directory import Counterparty

ABSENT: Final = object()
"""As the value of a change, takes the key out. `None` leaves it there as null."""

A_CLIENT = Counterparty("Harbour Textiles Ltd", "EBPCLI40721", "Client")
A_LIQUIDITY_PROVIDER = Counterparty("Meridian Bank", None, "LiquidityProvider")


def a_leg(**changes: Any) -> dict[str, Any]:
    """Return a valid leg of `A_CLIENT` as GetTrades gives it, with the changes applied as by `changed`.

    Unless they are given too, `tradeId` and both codes follow `tradeLegId`, and `tradeLegCode` follows `tradeCode`:
    `a_leg(tradeLegId=7002)` is the leg EBFX00000007002 of the trade EBFX00000007.
    """
    leg_id = changes.get("tradeLegId")
    trade_id, position = divmod(leg_id if isinstance(leg_id, int) else 60_418_337_001, 1000)
    trade_code = f"EBFX{trade_id % 10**8:08}"
    given_code = changes.get("tradeCode")
    leg = {
        "tradeLegId": trade_id * 1000 + position,
        "tradeId": trade_id,
        "tradeCode": trade_code,
        "tradeLegCode": f"{given_code if isinstance(given_code, str) else trade_code}{position:03}",
        "tradeType": "Vanilla",
        "tradeName": "Protected forward",
        "tradeDescription": None,
        "assetClass": "FX",
        "bookId": 3300,
        "bookName": "UK-CLIENTS",
        "counterparty": A_CLIENT.name,
        "originatingAction": "New",
        "creationTime": "2024-03-04 09:15:00",
        "lastUpdateTime": "2024-03-04 09:15:00",
        "instrument": {
            "instrumentType": "Vanilla",
            "buySell": "Buy",
            "callPut": "Call",
            "style": "European",
            "underlyingAsset": {"baseCurrency": "GBP", "termCurrency": "USD"},
            "notional": Decimal("250000.00"),
            "notionalCurrency": "GBP",
            "strike": Decimal("1.2650"),
            "cityCut": "NY 10:00 AM",
            "tradeDate": "2024-03-04",
            "expiryDate": "2024-09-04",
            "deliveryDate": "2024-09-06",
        },
        "premium": {"amount": Decimal("4100.00"), "currency": "USD"},
        "settlement": {"type": "Deliverable", "currency": "USD"},
        "fields": [
            {"code": "CallCurrency", "value": "GBP"},
            {"code": "CallNotional", "value": "250,000.00"},
            {"code": "PutCurrency", "value": "USD"},
            {"code": "PutNotional", "value": "316,250.00"},
        ],
        "customFields": [],
    }
    return changed(leg, **changes)


def changed(leg: Mapping[str, Any], /, **changes: Any) -> dict[str, Any]:
    """Return a copy of the leg with values replaced, under ICE's names.

    Two underscores reach inside: `instrument__strike=Decimal("1.3")`. In a list of `{code, value}` they
    name the code: `customFields__Trader="jsmith"`.
    """
    copy = deepcopy(dict(leg))
    for path, value in changes.items():
        *parents, key = path.split("__")
        node: Any = copy
        for parent in parents:
            node = node.setdefault(parent, {})
        if isinstance(node, list):
            _set_code(node, key, value)
        elif value is ABSENT:
            node.pop(key, None)
        else:
            node[key] = value
    return copy


def _set_code(items: list[dict[str, Any]], code: str, value: object) -> None:
    place = next((place for place, item in enumerate(items) if item["code"] == code), len(items))
    items[place : place + 1] = [] if value is ABSENT else [{"code": code, "value": value}]
