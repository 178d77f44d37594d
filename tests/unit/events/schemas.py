"""Checks published bytes against the JSON Schemas that ship with the package."""

import json
from decimal import Decimal
from functools import cache
from importlib.resources import files

from jsonschema import Draft202012Validator

UPDATE = "ice-trade-update.v1.json"
FAILURE = "ice-trade-failure.v1.json"


@cache
def validator(name):
    schema = json.loads((files("dfo_trade_engine.events") / "schemas" / name).read_text(encoding="utf-8"))
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def parsed(value):
    """Read strict UTF-8 JSON as a consumer would, without the product's codec."""

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(value.decode("utf-8"), parse_float=Decimal, parse_constant=refuse)


@cache
def check(value, schema):
    assert b"\n" not in value, "a message must fit on one line"
    assert len(value) <= 1_000_000, "a message must fit in 1 MB"
    validator(schema).validate(parsed(value))
