"""JSON in which no number passes through a float."""

import json
from decimal import Decimal
from typing import Any, NewType

import msgspec

JsonObject = NewType("JsonObject", dict[str, Any])
"""A JSON object of open shape, whose numbers are `int` or `Decimal`."""

dumps = msgspec.json.Encoder(decimal_format="number").encode
dumps_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode
loads_strictly = msgspec.json.Decoder(float_hook=Decimal).decode
"""Parses what `dumps` wrote, at twice the speed of `loads`. It refuses `NaN`."""


def loads(document: bytes | str) -> Any:
    """Parse JSON. A bare `NaN` becomes a `Decimal` too, so that it spoils one value and not the document.

    Raises `json.JSONDecodeError` for bad syntax. Well-formed JSON that Python cannot hold raises
    `RecursionError`, `ArithmeticError` or another `ValueError`.
    """
    return json.loads(document, parse_float=Decimal, parse_constant=Decimal)
