"""Topics keep events for ever, so old consumers must read new events and new consumers old ones."""

import json
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
import yaml
from attrs import astuple

from dfo_trade_engine.events.topics import Topics

ROOT = Path(__file__).parents[2]
SCHEMAS = ROOT / "src" / "dfo_trade_engine" / "events" / "schemas"
BASELINE = Path(__file__).with_name("baseline")
NAMES = sorted({path.name for folder in (SCHEMAS, BASELINE) for path in folder.glob("*.json")})
PROSE = {"title", "description", "examples", "deprecated", "$comment"}
GONE = object()


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def breaks(old, new, path="#", may_grow=True):
    """Yield the place of every change but to prose, to order, or by an optional property or a definition added."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from breaks(*pair, f"{path}/{index}", may_grow)
    elif isinstance(old, dict) and isinstance(new, dict):
        for keyword in sorted((old.keys() | new.keys()) - PROSE):
            yield from keyword_breaks(keyword, old, new, f"{path}/{keyword}", may_grow)
    elif json.dumps(old, default=repr) != json.dumps(new, default=repr):
        yield path


def keyword_breaks(keyword, old, new, path, may_grow):
    before, after = old.get(keyword, GONE), new.get(keyword, GONE)
    if keyword in ("properties", "$defs"):
        before, after = old.get(keyword, {}), new.get(keyword, {})
        is_open = may_grow and (keyword == "$defs" or "additionalProperties" not in old)
        for name in before if is_open else before | after:
            yield from breaks(before.get(name, GONE), after.get(name, GONE), f"{path}/{name}", may_grow)
    elif keyword in ("required", "enum", "type") and isinstance(before, list) and isinstance(after, list):
        if sorted(map(json.dumps, before)) != sorted(map(json.dumps, after)):
            yield path
    else:
        yield from breaks(before, after, path, may_grow and keyword not in ("if", "not", "oneOf"))


def changed(schema, path, value):
    *parents, last = path.split("/")
    parent = reduce(getitem, parents, schema := deepcopy(schema))
    if value is GONE:
        del parent[last]
    else:
        parent[last] = value(parent[last]) if callable(value) else value
    return schema


@pytest.mark.parametrize("name", NAMES)
def test_no_schema_has_changed_incompatibly(name):
    assert (BASELINE / name).exists(), f"Copy the new schema {name} to {BASELINE}."
    assert list(breaks(load(BASELINE / name), load(SCHEMAS / name))) == [], "This needs a new schemaVersion."


@pytest.mark.parametrize(
    ("path", "value", "compatible"),
    [
        ("properties/replacedBy", GONE, False),
        ("properties/version/type", "string", False),
        ("properties/version/minimum", GONE, False),
        ("properties/status/enum", lambda values: [*values, "frozen"], False),
        ("required", lambda names: names[1:], False),
        ("required", lambda names: [*names, "desk"], False),
        ("additionalProperties", False, False),
        ("$defs/decimal/type", "number", False),
        ("if/properties/desk", {"const": "FX"}, False),
        ("properties/ebury/properties/tradeCode/type", ["string", "null"], False),
        ("properties/ebury/properties/desk", {"type": "string"}, True),
        ("properties/status/description", "Reworded.", True),
        ("required", lambda names: names[::-1], True),
    ],
)
def test_the_check_tells_a_breaking_change_from_a_harmless_one(path, value, compatible):
    old = load(BASELINE / "ice-trade-update.v1.json")
    assert list(breaks(old, changed(old, path, value))) == ([] if compatible else [f"#/{path}"])


def test_the_asyncapi_document_has_our_topics_and_every_schema():
    document = yaml.safe_load((ROOT / "docs/reference" / "asyncapi.yaml").read_text(encoding="utf-8"))
    assert {channel["address"] for channel in document["channels"].values()} <= set(astuple(Topics()))
    payloads = [message["payload"]["schema"]["$ref"] for message in document["components"]["messages"].values()]
    assert {(ROOT / "docs/reference" / path).resolve() for path in payloads} == {
        (SCHEMAS / name).resolve() for name in NAMES
    }
