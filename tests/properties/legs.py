"""Strategies for legs, from the merely untidy to the absurd."""

from copy import deepcopy
from decimal import Decimal

from hypothesis import strategies as st

from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.testing.builders import a_leg

numbers = st.from_regex(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,20})?([eE][+-]?[0-9])?", fullmatch=True)
"""JSON numbers, as text."""

_any_text = st.text(st.characters(), max_size=8)
_near_misses = st.sampled_from(
    ["", " ", "\x00", "\ud800", "{value}", "EBFX12345678", "EUR", "1,000", "2024-03-04", "9999-12-31 23:59:59-23:59"]
)
_odd_numbers = st.sampled_from(["NaN", "-Infinity", "1E+999999999", "-0", "-0e0", "1e0", "9" * 70, str(2**63)])


def _json(scalars, keys):
    def containers(inner):
        codes = st.fixed_dictionaries({"code": keys}, optional={"value": inner, "label": inner})
        return st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3) | st.lists(codes, max_size=3)

    return st.recursive(st.none() | st.booleans() | scalars, containers, max_leaves=6)


junk = _json(
    _any_text | _near_misses | (numbers | _odd_numbers).map(loads),
    _any_text | st.sampled_from(["code", "value", "notional", "CallNotional", "\udfff"]),
)
_clean_text = st.text(max_size=8)
_clean_json = _json(_clean_text | (numbers | st.sampled_from(["-0e0", "-0.0", "1e0"])).map(loads), _clean_text)

valid_legs = st.builds(
    a_leg,
    tradeLegId=st.integers(0, 2**63 - 1),
    counterparty=st.sampled_from(["Harbour Textiles Ltd", "Meridian Bank"]),
    creationTime=st.sampled_from(["2024-03-04 09:15:00", "2024-10-27 01:30:00.25", "2023-01-01T00:00:00.000001+05:45"]),
    instrument__notional=numbers.map(Decimal),
    tradeDescription=_clean_text,
    extra=_clean_json,
)


def _places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from _places(child, (*path, key))


FULL_LEG = a_leg(customFields__ExecutionTime="2024-03-04 09:14:00", extra="unknown")
PLACES = list(_places(FULL_LEG))


def with_value(place, value):
    leg = node = deepcopy(FULL_LEG)
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = value
    return leg


spoilt_legs = st.builds(with_value, st.sampled_from(PLACES), junk)
