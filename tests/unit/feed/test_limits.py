from decimal import Decimal

import pytest

from dfo_trade_engine import Violation
from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.feed.domain.mapping.limits import MAX_EVENT_BYTES, MAX_NESTING, MAX_NUMBER_DIGITS, MAX_VIOLATIONS
from dfo_trade_engine.testing.builders import a_leg
from tests.unit.feed.mapped import mapped, problems
from tests.unit.feed.world import code

TOO_LONG = ["1E+999999999", "1E-999999999", "0E+999999999", "9" * 61, "0." + "1" * 61, "1." + "0" * 100_000]


def nested(levels, wrap=lambda inner: {"in": inner}):
    value = "core"
    for _ in range(levels):
        value = wrap(value)
    return value


@pytest.mark.parametrize("text", TOO_LONG, ids=lambda text: text[:14])
def test_number_too_long_to_write_out_is_refused_wherever_it_is(text):
    leg = a_leg(instrument__notional=loads(text), instrument__strike=text, instrument__barrier=loads(text))
    assert problems(mapped(leg)) == [
        ("amount-invalid", f"instrument.{key}") for key in ("barrier", "notional", "strike")
    ]


def test_longest_number_allowed_is_exact():
    text = "9" * MAX_NUMBER_DIGITS + "." + "9" * MAX_NUMBER_DIGITS
    assert mapped(a_leg(instrument__notional=Decimal(text))).ice["instrument"]["notional"] == text


def test_nesting_is_allowed_up_to_the_limit_and_no_further():
    assert problems(mapped(a_leg(extra=nested(MAX_NESTING - 1)))) == []
    assert problems(mapped(a_leg(extra=nested(MAX_NESTING)))) == [("unreadable", "")]


@pytest.mark.parametrize("key", ["extra", "tradeCode", "instrument", "lastUpdateTime", "fields"])
@pytest.mark.parametrize(
    "wrap",
    [lambda inner: {"in": inner}, lambda inner: [inner], lambda inner: [{"code": "In", "value": inner}]],
    ids=["objects", "lists", "codes"],
)
def test_nesting_deeper_than_pythons_stack_is_refused(key, wrap):
    assert problems(mapped(a_leg() | {key: nested(3_000, wrap)})) == [("unreadable", "")]


def test_size_is_counted_in_bytes():
    assert problems(mapped(a_leg(tradeDescription="€" * 400_000))) == [("too-large", "")]


def test_largest_leg_accepted_still_fits_when_it_is_replaced(world):
    size = MAX_EVENT_BYTES - 900
    while problems(mapped(a_leg(tradeLegId=1001, tradeDescription="x" * size))):
        size -= 20
    world.book(1001, tradeDescription="x" * size)
    world.poll()
    world.edit(1001, tradeLegCode=code(1002))
    assert world.poll().replaced == 1
    assert MAX_EVENT_BYTES - 400 < max(map(len, world.values())) <= MAX_EVENT_BYTES


def test_failure_stays_small_however_much_is_wrong(world):
    world.book(1001, tradeCode="x" * 2_000_000, extra={f"{n}{'k' * 500}": Decimal("NaN") for n in range(2_000)})
    world.poll()
    assert len(world.open_failures[1001]) == MAX_VIOLATIONS


@pytest.mark.parametrize("value", ["x" * 2_000_000, "\ud800", Decimal("1.5")], ids=["huge", "not Unicode", "not text"])
def test_own_rule_that_quotes_an_awkward_value_holds_up_no_other_leg(world, value):
    def has_no_description(leg):
        if found := leg.get("tradeDescription"):
            yield from [Violation(code="house", field="tradeDescription", value=found, message=f"Clear {found}.")] * 900

    world.configure_mapping(rules=(has_no_description,))
    world.book(1001, tradeDescription=value)
    world.book(1002)
    assert world.poll().published == 1
    assert set(world.open_failures[1001]) == {"house"}
