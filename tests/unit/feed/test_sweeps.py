from datetime import timedelta

import pytest

from dfo_trade_engine.feed.ports import IceError
from dfo_trade_engine.feed.sweeping import reconcile
from tests.unit.feed.world import World, code, intercept


def slow_down_searches(world, seconds):
    def slow(original, search):
        world.clock.advance(seconds=seconds)
        return original(search)

    intercept(world.ice, "search", slow)


@pytest.fixture
def large():
    """A book that takes many listings to sweep."""
    world = World(slice_size=1)
    world.book_many(60, seconds_apart=86_400)
    world.settle()
    return world


def test_sweeps_fall_due_from_the_end_of_the_first_window(world):
    assert [world.poll().swept for _ in range(7)] == [False, False, False, True, False, False, True]


def test_sweep_of_an_unchanged_book_fetches_nothing_and_a_reconciliation_everything_once(large):
    large.sweep()
    assert large.fetched == []
    assert reconcile(large.feed()).delivered == 0
    assert sorted(large.fetched) == list(large.ice.legs)


def test_sweeps_average_at_most_ten_searches_a_minute(large):
    large.configure(sweep_interval=timedelta(seconds=1))
    large.sweep()
    searches_of_sweep = len(large.ice.searches) - 2
    assert searches_of_sweep > 10
    assert large.progress.sweep_due - large.clock() >= timedelta(minutes=searches_of_sweep / 10)


def test_sweep_finds_an_old_edit_that_no_window_showed(large):
    large.edit(1001, instrument__strike="1.5", lastUpdateTime=large.wall_time(days=3))
    large.sweep()
    assert large.news() == [(code(1001), 2, "active")]


def test_slow_sweep_pauses_for_each_window_and_resumes_where_it_stopped(large):
    large.ice.delete(1002)
    large.ice.delete(1059)
    large.sweep()
    slow_down_searches(large, 15)
    large.clock.advance(hours=1)
    places = []
    for turn in range(30):
        large.book(2001 + turn)
        report = large.poll(minutes=1)
        assert report.published == 1
        if report.swept:
            break
        assert report.deleted == 0
        places.append(large.progress.sweep.reached)
    assert places and places == sorted(set(places))
    for _ in range(2):
        large.poll(minutes=0)
    assert [id_ for id_, _, status in large.news() if status == "deleted"] == [code(1002), code(1059)]


def test_sweep_that_fails_and_resumes_counts_as_one(large):
    large.ice.delete(1001)
    with pytest.raises(IceError):
        large.poll(minutes=60, on_step=lambda step: setattr(large.ice, "down", step.job == "sweep"))
    large.ice.down = False
    assert large.poll().swept
    assert large.news() == []
    assert large.sweep().deleted == 1


def test_mass_deletion_cannot_pass_the_brake_in_the_instalments_of_a_paused_sweep(large):
    for leg_id in range(1001, 1061, 2):
        large.ice.delete(leg_id)
    slow_down_searches(large, 60)
    for _ in range(25):
        large.poll()
    assert large.news() == []
    assert "30 deleted" in large.alerts[0].message


def test_future_dated_leg_is_not_taken_for_deleted_until_it_is(world):
    world.book(1001)
    world.settle()
    world.edit(1001, lastUpdateTime="2099-01-01 00:00:00")
    assert [world.sweep().missed for _ in range(3)] == [0, 0, 0]
    world.ice.delete(1001)
    world.sweep()
    world.sweep()
    assert world.news() == [(code(1001), 2, "deleted")]
    assert world.open_failures == {}
