"""Reads single values as ICE writes them. Each function raises `ValueError` rather than guess."""

import re
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache

from dfo_trade_engine.clock import EARLIEST, LATEST
from dfo_trade_engine.feed.domain.mapping.limits import MAX_NUMBER_DIGITS
from dfo_trade_engine.feed.domain.mapping.text import tidy

_NUMBER = re.compile(r"[+-]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3}){0,9}(?:\.\d{1,30})?", re.ASCII)
"""How ICE usually writes an amount as text, which needs no arithmetic."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]00:00:00(?:\.0+)?Z?)?", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,12})?(?:Z|[+-]\d\d(?::?\d\d)?)?", re.ASCII)
_FIRST_YEAR, _LAST_YEAR = str(EARLIEST.year), str(LATEST.year)
_TOO_MANY_DIGITS = 10**MAX_NUMBER_DIGITS


def read_decimal(value: object) -> str:
    """Return a number in plain notation, with every digit that ICE sent."""
    if type(value) is str:
        if _GROUPED.fullmatch(value):
            return value.replace(",", "")
        # Not `tidy`: Unicode normalisation would read 10² as 102.
        text = value.strip()
        if len(text) > 3 * MAX_NUMBER_DIGITS or not _NUMBER.fullmatch(text):
            raise ValueError(value)
        value = Decimal(text.replace(",", ""))
    if type(value) is Decimal and value.is_finite() and abs(value.adjusted()) < MAX_NUMBER_DIGITS:
        text = str(value)
        if "E" in text or "e" in text:
            text = format(value, "f")
        if len(text) <= MAX_NUMBER_DIGITS or len(text.partition(".")[2]) <= MAX_NUMBER_DIGITS:
            return text
    elif type(value) is int and abs(value) < _TOO_MANY_DIGITS:
        return str(value)
    raise ValueError("not an exact, finite number of a sane length")


def read_ice_id(value: object) -> int:
    if type(value) is not int:
        whole, point, fraction = read_decimal(value).partition(".")
        value = int(whole)
        # A sender that writes ids with a point holds them as doubles, which may have rounded a longer one.
        if fraction.strip("0") or (point and value >= 2**53):
            raise ValueError("not a whole number")
    if not 0 <= value < 2**63:
        raise ValueError("out of range")
    return value


@lru_cache(maxsize=8_192)
def read_date(text: str) -> date:
    if not _DATE.fullmatch(text := tidy(text)):
        raise ValueError(text)
    return date.fromisoformat(text[:10])


def read_time(text: str, zone: tzinfo, *, later: bool = False) -> datetime:
    """Return a time in UTC. A zoneless one in the hour that repeats each autumn has an earlier and a later reading."""
    match = _TIME.fullmatch(text) or _TIME.fullmatch(text := tidy(text).upper())
    if not match or not _FIRST_YEAR <= text < _LAST_YEAR:
        raise ValueError(text)
    written = datetime.fromisoformat(text)
    if written.tzinfo is not None:
        return written.astimezone(UTC)
    moment = datetime.combine(written, written.time(), zone)
    if later:
        return max(moment.astimezone(UTC), moment.replace(fold=1).astimezone(UTC))
    return moment.astimezone(UTC)
