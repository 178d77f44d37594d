"""Reads a raw ICE leg into a `TradeLeg`, in one walk that notes each value that it cannot read."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any, final

from attrs import frozen

from dfo_trade_engine.clock import is_in_future
from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.events.exact_json import JsonObject
from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.feed.domain.mapping import values
from dfo_trade_engine.feed.domain.mapping.currencies import CURRENCIES
from dfo_trade_engine.feed.domain.mapping.leg import ParsedLeg, TradeLeg, value_at
from dfo_trade_engine.feed.domain.mapping.limits import MAX_NAME_LENGTH, MAX_NESTING
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.feed.domain.mapping.text import tidy, tidy_code
from dfo_trade_engine.feed.domain.mapping.violations import violation

AMOUNTS = (
    "instrument.notional",
    "instrument.strike",
    "premium.amount",
    "fields.CallNotional",
    "fields.PutNotional",
)
CURRENCY_FIELDS = (
    "instrument.notionalCurrency",
    "instrument.underlyingAsset.baseCurrency",
    "instrument.underlyingAsset.termCurrency",
    "premium.currency",
    "settlement.currency",
    "fields.CallCurrency",
    "fields.PutCurrency",
)
DATES = ("instrument.tradeDate", "instrument.expiryDate", "instrument.deliveryDate")
_TIDY_CODE = re.compile(r"[A-Z0-9]{1,50}")
_CODE_LISTS = ("fields", "customFields")


@final
@frozen
class _Field:
    read: Callable[[Any], Any]
    """Returns the value to publish, or raises `ValueError` or `TypeError`."""
    violation_code: str


type _Shape = dict[str, "_Field | _Shape"]
_UNKNOWN: _Shape = {}
_remembered = lru_cache(maxsize=16_384, typed=True)


class TooDeepError(ValueError):
    pass


def read_leg(
    raw: ParsedLeg, settings: MappingSettings, now: datetime, last_read: datetime | None, found: list[Violation]
) -> TradeLeg:
    """Read the leg, and add to `found` a violation for each value that cannot be read."""
    ice = _read_object(raw, _shape(settings), "", 1, found)
    instrument = ice.get("instrument") or {}
    created_at = _read_time(ice, "creationTime", settings, now, None, found)
    updated_at = _read_time(ice, "lastUpdateTime", settings, now, last_read, found)
    return TradeLeg(
        leg_id=ice.get("tradeLegId"),
        trade_code=value_at(ice, settings.trade_code_field),
        leg_code=value_at(ice, settings.leg_code_field),
        book=ice.get("bookName"),
        counterparty=ice.get("counterparty"),
        created_at=created_at,
        updated_at=updated_at,
        trade_date=_as_date(instrument.get("tradeDate")),
        expiry_date=_as_date(instrument.get("expiryDate")),
        delivery_date=_as_date(instrument.get("deliveryDate")),
        ice=JsonObject(ice),
    )


def _read_object(
    node: Mapping[str, Any], shape: _Shape, path: str, depth: int, found: list[Violation]
) -> dict[str, Any]:
    simplified = dict(node)
    for key, value in node.items():
        if key not in shape:
            if type(value) is not str and value is not None:
                simplified[key] = _read_unknown(value, f"{path}{key}", depth, found)
        elif value is None:
            continue
        elif type(known := shape[key]) is _Field:
            try:
                simplified[key] = known.read(value)
            except ValueError, TypeError:
                simplified[key] = _unread(value, known.violation_code, path + key, depth, found)
        elif (members := value if type(value) is dict else _as_object(value)) is not None:
            simplified[key] = _read_object(members, known, f"{path}{key}.", depth + 1, found)
        else:
            simplified[key] = _unread(value, "unreadable", path + key, depth, found)
    return simplified


def _unread(value: Any, violation_code: str, path: str, depth: int, found: list[Violation]) -> Any:
    """Return null in place of the value. A blank is as good as absent, and anything else is a violation."""
    if not isinstance(value, str) or value.strip():
        # Quoting a value that is nested without limit would overflow the stack, so this raises first.
        _read_unknown(value, "", depth, [])
        found.append(violation(violation_code, path, value, f"{path} is malformed"))


def _read_unknown(value: Any, path: str, depth: int, found: list[Violation]) -> Any:
    """Pass through a value that we know nothing of, provided that JSON can carry it exactly."""
    if type(value) is int and value.bit_length() < 64:
        return value
    if isinstance(value, (dict, list)):
        if depth >= MAX_NESTING:
            raise TooDeepError
        if value and (members := _as_object(value)) is not None:
            return _read_object(members, _UNKNOWN, path + ".", depth + 1, found)
        if isinstance(value, list):
            return [_read_unknown(item, path, depth + 1, found) for item in value]
    elif type(value) in (int, Decimal, float):
        try:
            if values.read_decimal(value) == "-0":
                return 0  # As JSON reads it back, or the hash of a restored event would differ.
        except ValueError:
            found.append(violation("amount-invalid", path, value))
            return None
    return value


def _as_object(value: Any) -> dict[str, Any] | None:
    """Return an object as it is, a list of `{code, value}` as an object, and None for anything else."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, list):
        return None
    members: dict[str, Any] = {}
    repeated: dict[str, list[Any]] = {}
    for item in value:
        if not isinstance(item, dict) or type(code := item.get("code")) is not str:
            return None
        code, member = code.strip(), item.get("value")
        if code not in members:
            members[code] = member
        elif members[code] != member:
            repeated.setdefault(code, [members[code]]).append(member)
        if len(item) != 2 or "value" not in item:
            members |= {f"{code}.{key}": item[key] for key in item if key not in ("code", "value")}
    return members | repeated if repeated else members


def _read_time(
    ice: dict[str, Any],
    key: str,
    settings: MappingSettings,
    now: datetime,
    last_read: datetime | None,
    found: list[Violation],
) -> datetime | None:
    written: Any = ice.get(key)
    try:
        moment, text = _time(written, settings.timezone)
    except ValueError, TypeError:
        found.append(violation("timestamp-invalid", key, written))
        return None
    if last_read is not None and moment < last_read:
        later = values.read_time(written, settings.timezone, later=True)
        if not is_in_future(later, now):
            moment, text = later, format_time(later)
    if is_in_future(moment, now):
        found.append(violation("timestamp-in-future", key, written))
    ice[key] = text
    return moment


@lru_cache(maxsize=256)
def _time(written: str, zone: tzinfo) -> tuple[datetime, str]:
    """The legs of a package come together and share their times."""
    moment = values.read_time(written, zone)
    return moment, format_time(moment)


def _as_date(text: str | None) -> date | None:
    return None if text is None else values.read_date(text)


def _text(value: Any) -> str:
    if type(value) not in (str, int) or len(text := str(value)) > MAX_NAME_LENGTH:
        raise ValueError("not a short text")
    return text


def _code(value: Any) -> str | None:
    if type(value) is str and _TIDY_CODE.fullmatch(value):
        return value
    return tidy_code(_text(value)) or None


@_remembered
def _name(value: Any) -> str | None:
    return tidy(_text(value)) or None


@_remembered
def _date(value: Any) -> str:
    return values.read_date(_text(value)).isoformat()


@lru_cache(maxsize=16)
def _shape(settings: MappingSettings) -> _Shape:
    """Return a tree of the fields that we know, with the way to read each."""
    currencies = CURRENCIES | {tidy_code(code) for code in settings.extra_currencies}

    @_remembered
    def currency(value: Any) -> str:
        if (code := tidy_code(_text(value))) not in currencies:
            raise ValueError(code)
        return code

    def time_if_it_is_one(value: Any) -> Any:
        try:
            return _time(value, settings.timezone)[1]
        except ValueError:
            return value if value.strip() else None

    amounts = (*AMOUNTS, *settings.extra_amount_fields)
    fields = {
        **dict.fromkeys(settings.extra_time_fields, _Field(time_if_it_is_one, "timestamp-invalid")),
        **dict.fromkeys(amounts, _Field(values.read_decimal, "amount-invalid")),
        **dict.fromkeys(CURRENCY_FIELDS, _Field(currency, "currency-invalid")),
        **dict.fromkeys(DATES, _Field(_date, "date-invalid")),
        **dict.fromkeys(("tradeLegId", "tradeId"), _Field(values.read_ice_id, "unreadable")),
        "bookName": _Field(_name, "portfolio-format"),
        "counterparty": _Field(_name, "counterparty-unknown"),
        settings.leg_code_field: _Field(_code, "leg-code-format"),
        settings.trade_code_field: _Field(_code, "trade-code-format"),
    }
    shape: dict[str, Any] = {name: {} for name in _CODE_LISTS}
    for path, field in fields.items():
        *parents, name = path.split(".")
        node = shape
        for parent in parents:
            node = node.setdefault(parent, {})
        node[name] = field
    return shape
