"""Reads single values of an ICE leg. The first topic passes most of them through, so any may be any JSON."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dfo_trade_engine.events.trade_update import Cut

_LONGEST_TEXT = 500
_NOTHING: Mapping[str, Any] = frozendict()
_DECIMAL = re.compile(r"-?[0-9]{1,60}(\.[0-9]{1,60})?").fullmatch
_CUT = re.compile(r"(?P<city>[a-z ]+?) ?(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9]) ?(?P<half>[ap]m)?").fullmatch
_CENTRES = {"ny": "USNY", "new york": "USNY", "ldn": "GBLO", "london": "GBLO", "tok": "JPTO", "tokyo": "JPTO"}
_remembered = lru_cache(maxsize=8_192)


def part(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = parent.get(key)
    return value if type(value) is dict else _NOTHING


def at(leg: Mapping[str, Any], path: str) -> Any:
    value: Any = leg
    for key in _keys(path):
        value = value.get(key) if type(value) is dict else None
    return value


def text(value: object) -> str | None:
    return value.strip() or None if type(value) is str and len(value) <= _LONGEST_TEXT else None


def choice[T](value: object, choices: Mapping[str, T]) -> T | None:
    """Look a word up, whatever its case, spaces and hyphens."""
    return choices.get(_word(value)) if type(value) is str and len(value) <= _LONGEST_TEXT else None


def decimal(value: object) -> Decimal | None:
    if type(value) is str:
        return Decimal(value) if _DECIMAL(value) else None
    return Decimal(value) if isinstance(value, Decimal | int) and _DECIMAL(str(value)) else None


def day(value: Any) -> date | None:
    try:
        return date.fromisoformat(value)
    except ValueError, TypeError:
        return None


def moment(value: Any) -> datetime | None:
    try:
        read = datetime.fromisoformat(value)
        return read.astimezone(UTC) if read.tzinfo else None
    except ValueError, TypeError, OverflowError:
        return None


@_remembered
def cut(name: str) -> Cut:
    """Give the time and the place only where the name leaves no doubt of both."""
    if (match := _CUT(name.lower())) and (centre := _CENTRES.get(match["city"])):
        hour, half = int(match["hour"]), match["half"]
        # With neither AM nor PM, "3:00" may be either.
        if 1 <= hour <= 12 if half else 10 <= hour <= 23:
            hour = hour % 12 + 12 * (half == "pm") if half else hour
            return Cut(name=name, hour_minute_time=f"{hour:02}:{match['minute']}:00", business_center=centre)
    return Cut(name=name)


@_remembered
def _keys(path: str) -> list[str]:
    return path.split(".")


@_remembered
def _word(value: str) -> str:
    return "".join(filter(str.isalnum, value)).lower()
