"""A raw ICE leg: its exact JSON form, and access to its values by dotted path."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

type Leg = dict[str, Any]
type Changes = Mapping[str, Any]
"""New values by path, such as `tradeCode`, `instrument.strike` or `fields.CallNotional`."""

CODED_LISTS = ("fields", "customFields")


def _bare(number: Decimal) -> msgspec.Raw:
    """Write a decimal as a JSON number with every digit, and even `NaN`, as a careless server would."""
    return msgspec.Raw(str(number))


encode = msgspec.json.Encoder(decimal_format=_bare).encode
_decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)


def decode(data: bytes) -> Any:
    """Read JSON without passing any number through a float."""
    return _decoder.decode(data.decode())


def value_at(leg: Leg, path: str) -> Any:
    """Return the value at a path, or None where the leg has none."""
    head, _, rest = path.partition(".")
    part = leg.get(head)
    if not rest:
        return part
    if head in CODED_LISTS and isinstance(part, list):
        return next((item.get("value") for item in part if item["code"] == rest), None)
    return value_at(part, rest) if isinstance(part, dict) else None


def apply(leg: Leg, changes: Changes) -> None:
    """Change a leg in place, creating whatever a path needs."""
    for path, value in changes.items():
        head, _, rest = path.partition(".")
        if not rest:
            leg[head] = value
        elif head in CODED_LISTS:
            values = {item["code"]: item.get("value") for item in leg.get(head) or ()}
            leg[head] = coded_list({**values, rest: value})
        else:
            leg[head] = leg.get(head) or {}
            apply(leg[head], {rest: value})


def coded_list(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"code": code, "value": value} for code, value in values.items()]
