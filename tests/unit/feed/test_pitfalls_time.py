"""Faults of time and of window edges that other polling connectors are known for."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.unit.feed.world import FAILURES, World, code

either_bounds = pytest.mark.parametrize("exclusive", [False, True], ids=["inclusive", "exclusive"])
NO_SWEEPS = {"sweep_interval": timedelta(days=9), "reconcile_interval": timedelta(days=9)}
"""So that a sweep cannot cover up for a window."""


@pytest.mark.parametrize(
    ("polls_unseen", "settings"),
    [(1, NO_SWEEPS), (7, {}), (60, {})],
    ids=["by the overlap", "by a sweep", "by a sweep, hours later"],
)
def test_leg_that_becomes_searchable_late_is_published_once(polls_unseen, settings):
    world = World(**settings)
    world.poll()
    world.ice.hidden.add(world.book(1001))
    for _ in range(polls_unseen):
        world.poll()
    assert world.news() == []
    world.ice.hidden.clear()
    for _ in range(6):
        world.poll()
    assert world.news() == [(code(1001), 1, "active")]


@either_bounds
def test_leg_that_joins_the_windows_last_second_after_the_poll_is_published(exclusive):
    world = World(overlap=timedelta(0), **NO_SWEEPS)
    world.ice.exclusive_bounds = exclusive
    world.book_many(2, seconds_apart=0)
    world.poll(minutes=0)
    world.book(1003)
    world.poll()
    assert world.news() == [(code(leg_id), 1, "active") for leg_id in (1001, 1002, 1003)]


def test_two_edits_in_one_second_are_two_events_with_distinct_keys(world):
    world.book(1001, instrument__strike="1.1")
    world.poll(minutes=0)
    world.ice.edit(1001, instrument__strike="1.2")
    world.poll(minutes=0)
    assert [
        (event["idempotencyKey"], event["lastUpdateTime"], event["ice"]["lastUpdateTime"])
        for event in world.new_updates()
    ] == [
        (f"{code(1001)}:1", "2025-09-01T09:00:00Z", "2025-09-01T09:00:00Z"),
        (f"{code(1001)}:2", "2025-09-01T09:00:00.001Z", "2025-09-01T09:00:00Z"),
    ]


@either_bounds
@pytest.mark.parametrize("fraction", ["000", "499", "999999"])
def test_fraction_of_a_second_at_a_windows_edge_is_neither_lost_nor_rounded(exclusive, fraction):
    world = World(overlap=timedelta(0), **NO_SWEEPS)
    world.ice.exclusive_bounds = exclusive
    world.clock.advance(microseconds=int(fraction.ljust(6, "0")))
    world.poll(minutes=0)
    world.book(1001, lastUpdateTime=f"2025-09-01 09:00:00.{fraction}")
    world.poll()
    [event] = world.new_updates()
    assert datetime.fromisoformat(event["lastUpdateTime"]) == world.clock() - timedelta(minutes=5)


def test_idle_polls_by_fresh_processes_send_nothing(world):
    world.book(1001)
    world.book(1002, counterparty=None)
    assert world.poll().delivered == 2
    assert [world.poll().delivered for _ in range(10)] == [0] * 10
    assert len(world.values()) == len(world.values(FAILURES)) == 1


@pytest.fixture
def set_host_zone():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


def test_hosts_zone_changes_no_request_and_no_event(set_host_zone):
    def history(host_zone):
        set_host_zone(host_zone)
        world = World("Europe/London")
        world.book(1001)
        world.book(1002, counterparty=None)
        world.poll()
        world.sweep()
        return repr(world.ice.searches), world.values(), world.values(FAILURES)

    assert history("UTC") == history("Europe/Madrid") == history("America/Los_Angeles")


@either_bounds
def test_edit_in_the_second_pass_of_the_repeated_hour_wins(exclusive):
    world = World("Europe/London", datetime(2025, 10, 26, 0, 45, tzinfo=UTC), **NO_SWEEPS)
    world.ice.exclusive_bounds = exclusive
    world.book(1001, instrument__strike="1.1")
    for _ in range(6):
        world.poll()
    world.ice.edit(1001, instrument__strike="1.2")
    assert world.ice.legs[1001]["lastUpdateTime"] == "2025-10-26 01:15:00"
    assert [world.poll().published for _ in range(24)] == [1] + [0] * 23
    assert [(event["lastUpdateTime"], event["ice"]["instrument"]["strike"]) for event in world.new_updates()] == [
        ("2025-10-26T00:45:00Z", "1.1"),
        ("2025-10-26T01:15:00Z", "1.2"),
    ]


@either_bounds
@pytest.mark.parametrize(
    ("zone", "change"),
    [
        ("Europe/London", "2025-03-30T01:00Z"),
        ("Europe/London", "2025-10-26T01:00Z"),
        ("Australia/Lord_Howe", "2025-04-05T15:00Z"),
        ("Australia/Lord_Howe", "2025-10-04T15:30Z"),
    ],
)
def test_every_edit_around_a_clock_change_is_published_by_the_next_poll(exclusive, zone, change):
    world = World(zone, datetime.fromisoformat(change) - timedelta(minutes=90), overlap=timedelta(0), **NO_SWEEPS)
    world.ice.exclusive_bounds = exclusive
    world.book(1001)
    for turn in range(18):
        world.ice.edit(1001, instrument__strike=turn)
        world.book(2001 + turn)
        assert world.poll(minutes=10).published == 2
    assert world.open_failures == {}


def test_leg_dated_2099_is_flagged_holds_up_nothing_and_is_published_once_corrected(world):
    world.book(1001, lastUpdateTime="2099-01-01 00:00:00")
    world.poll()
    assert world.open_failures == {1001: ["timestamp-in-future"]}
    assert world.progress.cursor == world.clock()
    world.book(1002)
    world.poll()
    assert world.news() == [(code(1002), 1, "active")]
    world.edit(1001)
    world.poll()
    assert world.news() == [(code(1001), 1, "active")]
    assert world.open_failures == {}


def test_future_date_on_a_published_leg_does_not_make_its_correction_look_stale(world):
    world.book(1001)
    world.poll()
    world.edit(1001, lastUpdateTime="2099-01-01 00:00:00")
    world.poll()
    world.edit(1001, instrument__strike="1.5")
    assert world.poll().published == 1
    assert world.latest[code(1001)]["lastUpdateTime"] == "2025-09-01T09:10:02Z"


def test_poller_whose_clock_ran_ahead_makes_the_next_miss_nothing(world):
    world.book(1001)
    world.settle()
    world.poll(clock=lambda: world.clock() + timedelta(days=2))
    world.edit(1001, instrument__strike="1.5")
    world.poll(minutes=60)
    assert world.news() == [(code(1001), 2, "active")]
    assert world.progress.cursor == world.clock()


def test_poller_whose_clock_ran_ahead_does_not_put_off_the_sweeps(world):
    world.book_many(2)
    world.settle()
    world.poll(clock=lambda: world.clock() + timedelta(days=30))
    world.ice.delete(1001)
    for _ in range(12):
        world.poll()
    assert world.news() == [(code(1001), 2, "deleted")]
