"""Turns a setting as it was written into its field's type. No message quotes the value, which may be a secret."""

import json
import math
from datetime import UTC, datetime
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from typed_settings.converters import get_default_ts_converter

from dfo_runner.settings.sources import Given, read_text
from dfo_trade_engine.choices import unaliased
from dfo_trade_engine.errors import SettingsError

_CONVERTER = get_default_ts_converter(resolve_paths=False)
_EXPECTED: dict[object, str] = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text",
    Path: "a path",
    datetime: "a date or a time, such as 2025-09-01 or 2025-09-01T10:00:00+01:00",
    tuple: "a list: items with commas between, or a JSON array of strings",
}


def convert(given: Given, annotation: Any) -> Any:
    if get_origin(annotation) is UnionType:
        [annotation] = [each for each in get_args(annotation) if each is not NoneType]
    annotation = unaliased(annotation)
    kind = get_origin(annotation) or annotation
    written = _pointed_at(given) if given.is_pointer else given.value
    if kind is Any:  # The field has a converter of its own.
        return written
    try:
        if kind is tuple:
            return tuple(_scalar(item, unaliased(get_args(annotation)[0]), given.folder) for item in _items(written))
        return _scalar(written, annotation, given.folder)
    except ValueError, TypeError, OverflowError:
        expected = f"one of {', '.join(get_args(annotation))}" if kind is Literal else _EXPECTED[kind]
        raise SettingsError(f"{given.label} must be {expected}.") from None


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 date or time, as UTC unless it says otherwise."""
    moment = datetime.fromisoformat(text.strip())
    if not 1970 <= moment.year < 9000:
        raise ValueError("out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _pointed_at(given: Given) -> str:
    what = f"the file named by {given.label}"
    if not (text := read_text(given.folder / str(given.value), what).rstrip("\n")):
        raise SettingsError(f"There is nothing in {what}.")
    return text


def _scalar(written: object, kind: Any, folder: Path) -> Any:
    if isinstance(written, list | dict) or (kind is str and not isinstance(written, str)):
        raise TypeError
    # As text, a value from the file meets the same checks as a variable: 1.5 and true are not whole numbers.
    text = str(written)
    if kind is datetime:
        return parse_time(text)
    value = _CONVERTER.structure(text, kind)
    if kind in (int, float) and not 0 <= value < math.inf:
        raise ValueError
    return folder / value if kind is Path else value


def _items(written: object) -> list[object]:
    if isinstance(written, str):
        is_json = written.lstrip().startswith("[")
        written = json.loads(written) if is_json else [item.strip() for item in written.split(",")]
    if not isinstance(written, list) or "" in written:
        raise TypeError
    return written
