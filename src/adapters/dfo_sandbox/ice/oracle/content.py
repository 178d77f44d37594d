"""The event content that one leg should give, under the default settings."""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from dfo_sandbox.ice.book import Book, Counterparty
from dfo_sandbox.ice.legs import CODED_LISTS, Leg, apply, value_at
from dfo_sandbox.ice.oracle import values
from dfo_sandbox.ice.oracle.values import InvalidLegError

type Content = dict[str, Any]
"""The `id`, `creationTime`, `ebury` and `ice` of an event."""

_TRADE_CODE = re.compile(r"EBFX[0-9]{8}")
_LEG_CODE = re.compile(r"EBFX[0-9]{11}")
_CLIENT_ID = re.compile(r"(?=.*[0-9])[A-Za-z0-9_-]+")
_DATES = ("instrument.tradeDate", "instrument.expiryDate", "instrument.deliveryDate")
_READERS: dict[str, Callable[[object], str]] = {
    "instrument.notional": values.amount,
    "instrument.strike": values.amount,
    "premium.amount": values.amount,
    "fields.CallNotional": values.amount,
    "fields.PutNotional": values.amount,
    "instrument.underlyingAsset.baseCurrency": values.currency,
    "instrument.underlyingAsset.termCurrency": values.currency,
    "instrument.notionalCurrency": values.currency,
    "premium.currency": values.currency,
    "settlement.currency": values.currency,
    "fields.CallCurrency": values.currency,
    "fields.PutCurrency": values.currency,
}


def ebury_id(leg: Leg) -> str | None:
    """Return the id that a leg claims, if it has a well-formed one."""
    trade_code = values.mended_code(leg.get("tradeCode"))
    leg_code = values.mended_code(leg.get("tradeLegCode"))
    if not _TRADE_CODE.fullmatch(trade_code):
        return None
    if _LEG_CODE.fullmatch(leg_code):
        return leg_code if leg_code.startswith(trade_code) else None
    return f"{trade_code}{leg['tradeLegId'] % 1000:03}"


class ContentRules:
    """Judges legs against a book's zone, and its clock and counterparties as they are now."""

    def __init__(self, book: Book) -> None:
        self._zone = book.zone
        self._future = book.clock() + timedelta(minutes=5)
        self._directory: dict[str, list[Counterparty]] = defaultdict(list)
        for entry in book.counterparties():
            self._directory[values.mended_name(entry.name).casefold()].append(entry)

    def content(self, leg: Leg) -> Content:
        """Rewrite `leg` in place as its content, or raise `InvalidLegError` at its first fault."""
        _check_shape(leg)
        if (claimed := ebury_id(leg)) is None:
            raise InvalidLegError("its trade code or leg code is wrong")
        if not values.mended_name(leg.get("bookName")):
            raise InvalidLegError("it has no portfolio")
        ebury = {**self._parties(leg.pop("counterparty", None)), "tradeCode": claimed[:-3], "portfolio": {}}
        dates = [values.day(text) for path in _DATES if (text := value_at(leg, path)) is not None]
        if any(earlier > later for earlier, later in pairwise(dates)):
            raise InvalidLegError("its dates are out of order")
        apply(leg, self._mended(leg))
        leg.pop("bookId", None)
        for name in CODED_LISTS:
            if leg.get(name) is not None:
                leg[name] = {item["code"]: item.get("value") for item in leg[name]}
        return {"id": claimed, "creationTime": leg["creationTime"], "ebury": ebury, "ice": leg}

    def later_reading(self, leg: Leg) -> str | None:
        """Return the second meaning of a `lastUpdateTime` in the repeated autumn hour."""
        first, second = (values.moment(leg.get("lastUpdateTime"), self._zone, fold=fold) for fold in (0, 1))
        return values.utc_text(second) if second > first else None

    def _mended(self, leg: Leg) -> dict[str, str]:
        mended = {path: read(value) for path, read in _READERS.items() if (value := value_at(leg, path)) is not None}
        for key in ("tradeCode", "tradeLegCode"):
            if isinstance(leg.get(key), str):
                mended[key] = values.mended_code(leg[key])
        for key in ("creationTime", "lastUpdateTime"):
            mended[key] = values.utc_text(self._past_moment(leg.get(key)))
        if (executed := value_at(leg, "customFields.ExecutionTime")) is not None:
            mended["customFields.ExecutionTime"] = values.utc_text(values.moment(executed, self._zone))
        return mended

    def _past_moment(self, value: object) -> datetime:
        if (time := values.moment(value, self._zone)) > self._future:
            raise InvalidLegError(f"{value!r} is in the future")
        return time

    def _parties(self, name: object) -> dict[str, Any]:
        entries = self._directory.get(values.mended_name(name).casefold(), [])
        meanings = {(entry.type, values.mended_name(entry.external_id)) for entry in entries}
        if len(meanings) != 1:
            raise InvalidLegError(f"the name {name!r} fits {len(meanings)} counterparties")
        [(kind, external_id)] = meanings
        if kind == "LiquidityProvider":
            provider = {"name": values.mended_name(entries[0].name), "id": external_id or None}
            return {"client": None, "liquidityProvider": provider}
        if not _CLIENT_ID.fullmatch(external_id):
            raise InvalidLegError(f"the client {name!r} has no proper Ebury id")
        return {"client": {"id": external_id}, "liquidityProvider": None}


def _check_shape(leg: Leg) -> None:
    objects = ("instrument", "premium", "settlement", "instrument.underlyingAsset")
    wrong = [path for path in objects if not isinstance(value_at(leg, path), dict | None)]
    wrong += [name for name in CODED_LISTS if leg.get(name) is not None and not _is_coded_list(leg[name])]
    if wrong:
        raise InvalidLegError(f"its {wrong[0]} is unreadable")


def _is_coded_list(items: object) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and isinstance(item.get("code"), str) for item in items
    )
