from datetime import timedelta
from decimal import Decimal

import pytest

from dfo_trade_engine.feed.domain.mapping.values import read_ice_id
from dfo_trade_engine.feed.ports import IceError, Refusal
from dfo_trade_engine.testing.builders import a_leg, changed
from tests.unit.feed.world import World, code, intercept


def alter_replies(world, alter):
    def around(original, batches):
        for reply in original(batches):
            yield alter(reply)

    return intercept(world.ice, "fetch", around)


def leaving_out(leg_id):
    return lambda reply: [leg for leg in reply if leg["tradeLegId"] != leg_id]


def test_leg_that_ice_refuses_is_found_by_halving_and_reported_as_unreadable(world):
    world.book_many(64)
    world.ice.refused.add(1040)
    assert world.poll().published == 63
    assert world.open_failures == {1040: ["unreadable"]}
    assert len(world.ice.fetches) < 25


def test_leg_that_ice_lists_and_keeps_leaving_out_is_reported_as_unreadable(world):
    world.book_many(3)
    alter_replies(world, leaving_out(1002))
    assert world.poll().published == 2
    assert world.open_failures == {1002: ["unreadable"]}


def test_unreadable_leg_is_never_deleted_and_is_published_once_ice_returns_it(world):
    world.book_many(3)
    world.settle()
    world.edit(1002, instrument__strike="1.5")
    world.ice.refused.add(1002)
    world.poll()
    world.poll(minutes=180)
    for _ in range(3):
        world.sweep()
    assert world.news() == []
    assert [failure["status"] for failure in world.new_failures()] == ["open"]
    world.ice.refused.clear()
    world.poll()
    assert world.news() == [(code(1002), 2, "active")]
    assert world.open_failures == {}


def test_unreadable_leg_that_was_never_read_is_resolved_by_its_deletion(world):
    world.book_many(2)
    world.ice.refused.add(1002)
    world.settle()
    world.ice.delete(1002)
    world.sweep()
    world.sweep()
    assert [failure["resolution"] for failure in world.new_failures()] == ["deleted"]


def test_replies_that_are_cut_short_are_asked_for_again(world):
    world.book_many(20)
    alter_replies(world, lambda reply: reply[:3])
    assert world.poll().published == 20
    assert world.new_failures() == []


@pytest.mark.parametrize("hiccup", [Refusal(reason="Busy."), []], ids=["refusal", "empty reply"])
def test_one_bad_reply_is_not_blamed_on_its_leg(world, hiccup):
    world.book(1001)
    world.settle()
    world.book(1002)
    hiccups = [hiccup]
    alter_replies(world, lambda reply: hiccups.pop() if hiccups else reply)
    assert world.poll().published == 1
    assert world.new_failures() == []


@pytest.mark.parametrize("reply", [Refusal(reason="Not permitted."), []], ids=["refusal", "empty reply"])
@pytest.mark.parametrize("legs", [1, 200])
def test_ice_that_returns_no_leg_at_all_fails_the_poll_and_no_leg(world, reply, legs):
    world.book_many(3, first=9001)
    world.settle()
    cursor = world.progress.cursor
    world.book_many(legs, seconds_apart=1)
    alter_replies(world, lambda _: reply)
    with pytest.raises(IceError, match="returns no legs at all"):
        world.poll()
    assert world.new_failures() == []
    assert world.progress.cursor - cursor <= timedelta(seconds=1)
    assert len(world.ice.fetches) < 15


def test_ice_that_starts_refusing_everything_midway_fails_no_leg():
    world = World(batch_size=4)
    world.book_many(12)
    alter_replies(world, lambda reply: reply if len(world.ice.fetches) == 1 else Refusal(reason="Not permitted."))
    with pytest.raises(IceError, match="Not permitted"):
        world.poll()
    assert world.new_failures() == []


def test_ice_that_lists_nothing_and_refuses_everything_deletes_nothing(world):
    legs = world.book_many(3)
    world.settle()
    world.ice.hidden.update(legs)
    world.ice.refused.update(legs)
    for _ in range(3):
        with pytest.raises(IceError):
            world.poll(minutes=15)
    assert world.news() == []


def test_deletion_is_found_when_ice_refuses_any_batch_with_a_deleted_id(world):
    world.ice.refuses_deleted = True
    legs = world.book_many(12)
    world.settle()
    for leg_id in legs[2:]:
        world.ice.delete(leg_id)
    world.sweep()
    world.sweep()
    assert world.news() == [(code(leg_id), 2, "deleted") for leg_id in legs[2:]]
    assert world.new_failures() == []


def test_strays_and_repeats_in_a_reply_are_ignored(world):
    world.book_many(2)
    alter_replies(world, lambda reply: [None, "x", {}, a_leg(tradeLegId=7001), *reversed(reply), *reply])
    world.poll()
    assert world.news() == [(code(1001), 1, "active"), (code(1002), 1, "active")]
    assert world.new_failures() == []


def test_leg_that_comes_in_two_states_at_once_is_published_in_neither(world):
    world.book_many(2)
    alter_replies(world, lambda reply: [*reply, changed(world.ice.legs[1001], instrument__strike="9")])
    world.poll()
    assert list(world.latest) == [code(1002)]
    assert world.open_failures == {1001: ["unreadable"]}


@pytest.mark.parametrize("refused", [slice(0, 250), slice(50, 300)], ids=["oldest", "newest"])
def test_refused_legs_at_one_end_of_the_book_do_not_stop_a_first_poll(refused):
    world = World(slice_size=100)
    world.ice.refused.update(world.book_many(300)[refused])
    assert world.poll().published == 50
    assert len(world.open_failures) == 250


@pytest.mark.parametrize("written", [Decimal("1001.0"), "1001.00", "1,001"])
def test_id_written_as_a_whole_decimal_is_that_id(world, written):
    world.book(1001)
    alter_replies(world, lambda reply: [leg | {"tradeLegId": written} for leg in reply])
    world.poll()
    assert [event["ice"]["tradeLegId"] for event in world.new_updates()] == [1001]


@pytest.mark.parametrize("written", ["1001.5", f"{2**53}.0"])
def test_id_with_a_fraction_or_that_a_double_may_have_rounded_is_refused(written):
    with pytest.raises(ValueError, match="not a whole number"):
        read_ice_id(written)


def test_book_deleted_whole_from_an_ice_that_refuses_deleted_ids_is_noticed_once_a_leg_is_booked(world):
    world.ice.refuses_deleted = True
    world.book(1001)
    world.settle()
    world.ice.delete(1001)
    with pytest.raises(IceError, match="returns no legs at all"):
        world.sweep()
    world.book(1002)
    world.sweep()
    world.sweep()
    assert world.news() == [(code(1002), 1, "active"), (code(1001), 2, "deleted")]
