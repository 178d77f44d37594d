import pytest

from dfo_trade_engine.testing.builders import changed
from tests.unit.feed.world import code


@pytest.fixture
def old(world):
    """The first state of a leg whose second has been published."""
    world.book(1001, instrument__strike="1.1")
    first = world.ice.legs[1001]
    world.poll()
    world.edit(1001, instrument__strike="1.2")
    world.poll()
    world.catch_up()
    return first


def test_older_state_is_fetched_each_poll_and_accepted_once_it_has_stood_for_the_overlap(world, old):
    world.ice.legs[1001] = old
    assert [world.poll().published for _ in range(5)] == [0, 0, 0, 1, 0]
    [event] = world.new_updates()
    assert (event["version"], event["ice"]["instrument"]["strike"]) == (3, "1.1")
    assert event["lastUpdateTime"] == "2025-09-01T09:05:01.001Z"


def test_replica_that_flaps_between_old_and_new_never_gets_the_old_state_published(world, old):
    new = world.ice.legs[1001]
    for state in [old, old, old, new] * 4:
        world.ice.legs[1001] = state
        world.poll()
    assert world.news() == []


def test_wait_starts_again_when_the_older_state_changes(world, old):
    world.ice.legs[1001] = old
    world.poll()
    world.poll()
    world.ice.legs[1001] = changed(old, instrument__strike="1.0")
    assert [world.poll().published for _ in range(4)] == [0, 0, 0, 1]


@pytest.mark.parametrize("change", [{"counterparty": None}, {"tradeLegCode": code(1002)}], ids=["invalid", "other id"])
def test_stale_state_neither_fails_nor_replaces_the_leg(world, old, change):
    world.ice.legs[1001] = changed(old, **change)
    assert world.poll().delivered == 0


def test_stale_valid_state_does_not_resolve_a_newer_failure(world, old):
    valid = world.ice.legs[1001]
    world.edit(1001, counterparty=None)
    world.poll()
    world.ice.legs[1001] = valid
    world.poll()
    assert world.open_failures == {1001: ["counterparty-missing"]}


def test_edit_hidden_by_stale_reads_for_longer_than_the_overlap_is_found_by_a_sweep(world, old):
    published = world.ice.legs[1001]
    world.edit(1001, instrument__strike="1.3")
    edited, world.ice.legs[1001] = world.ice.legs[1001], published
    for _ in range(8):
        world.poll()
    world.ice.legs[1001] = edited
    assert world.sweep().published == 1


def test_stale_state_does_not_bring_a_deleted_leg_back_for_good(world, old):
    world.ice.delete(1001)
    world.sweep()
    world.sweep()
    world.ice.put(old, stamp=False)
    world.sweep()
    world.ice.delete(1001)
    for _ in range(12):
        world.poll()
    assert world.news() == [(code(1001), 3, "deleted")]
    world.catch_up()
    world.poll()
    assert world.fetched == []
