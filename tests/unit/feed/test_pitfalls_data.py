"""Faults of incomplete replies and of awkward values that other polling connectors are known for."""

from decimal import Decimal

import pytest

from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.feed.ports import IceError
from tests.unit.feed.world import World, code, once_before


@pytest.mark.parametrize("refuses_deleted", [False, True], ids=["left out", "refused"])
def test_legs_edited_or_deleted_between_search_and_fetch_are_accounted_for(world, refuses_deleted):
    world.ice.refuses_deleted = refuses_deleted
    world.book_many(3)
    once_before(world.ice, "fetch", lambda: (world.edit(1001, instrument__strike="1.5"), world.ice.delete(1002)))
    world.poll()
    world.poll()
    assert world.news() == [(code(1003), 1, "active"), (code(1001), 1, "active")]
    assert world.latest[code(1001)]["ice"]["instrument"]["strike"] == "1.5"
    assert world.new_failures() == []


@pytest.mark.parametrize("exclusive", [False, True], ids=["inclusive", "exclusive"])
def test_silently_capped_searches_are_split_until_complete(world, exclusive):
    world.ice.cap, world.ice.exclusive_bounds = 100, exclusive
    legs = world.book_many(230, seconds_apart=1)
    world.poll()
    assert world.news() == [(code(leg_id), 1, "active") for leg_id in legs]
    assert world.alerts == []


@pytest.mark.parametrize("call", ["search", "fetch"])
def test_bad_reply_fails_the_poll_and_holds_the_cursor(world, call):
    def bad_reply():
        raise IceError("ICE's reply is not JSON.")

    world.poll()
    cursor = world.progress.cursor
    world.book(1001)
    once_before(world.ice, call, bad_reply)
    with pytest.raises(IceError, match="not JSON"):
        world.poll(minutes=60)
    assert world.progress.cursor == cursor
    assert world.new_failures() == []
    assert world.poll().published == 1


def test_slices_finished_before_ice_gives_up_are_kept():
    world = World(slice_size=5)
    legs = world.book_many(30, seconds_apart=3600)
    with pytest.raises(IceError):
        world.poll(on_step=lambda step: setattr(world.ice, "down", step.done >= 10))
    assert 10 <= len(world.values()) < 30
    world.ice.down = False
    world.ice.fetches.clear()
    world.poll()
    assert world.news() == [(code(leg_id), 1, "active") for leg_id in legs]
    assert legs[0] not in world.fetched


@pytest.mark.parametrize("listed", [0, 5], ids=["empty", "half"])
def test_sweeps_with_an_incomplete_listing_delete_nothing(world, listed):
    legs = world.book_many(10)
    world.settle()
    world.ice.hidden.update(legs[listed:])
    assert [world.sweep().missed for _ in range(3)] == [0, 0, 0]
    assert world.news() == []


@pytest.mark.parametrize(
    ("sent", "published"),
    [
        ("12345678901234567.89", "12345678901234567.89"),
        ("1.10", "1.10"),
        ("1E-7", "0.0000001"),
        ("1.5e3", "1500"),
        ("123456789012345678901234567890.123456789", "123456789012345678901234567890.123456789"),
    ],
)
def test_numbers_are_exact_to_the_digit_in_known_and_unknown_fields(world, sent, published):
    world.book(1001, instrument__notional=loads(sent), instrument__barrier=loads(sent))
    world.poll()
    instrument = world.latest[code(1001)]["ice"]["instrument"]
    assert instrument["notional"] == published
    assert instrument["barrier"].as_tuple() == Decimal(sent).as_tuple()


@pytest.mark.parametrize("field", ["instrument__notional", "instrument__barrier"])
@pytest.mark.parametrize("sent", ["NaN", "Infinity", "-Infinity"])
def test_nan_is_a_violation_of_its_own_leg_only(world, field, sent):
    world.book(1001, **{field: loads(sent)})
    world.book(1002)
    world.poll()
    assert world.open_failures == {1001: ["amount-invalid"]}
    assert list(world.latest) == [code(1002)]


def test_oversized_leg_goes_to_support_and_the_rest_flow(world):
    for leg_id, size in enumerate([70_000, 900_000, 2_000_000, 10], start=1001):
        world.book(leg_id, tradeDescription="x" * size)
    world.poll()
    assert list(world.latest) == [code(1001), code(1002), code(1004)]
    assert world.open_failures == {1003: ["too-large"]}
