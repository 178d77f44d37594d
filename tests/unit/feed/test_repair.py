from datetime import UTC, datetime, timedelta

import pytest

from dfo_trade_engine import Counterparty, SettingsError
from dfo_trade_engine.feed.backfill import backfill
from dfo_trade_engine.feed.domain.ledger.brake import BrakeLimits
from dfo_trade_engine.testing.builders import A_CLIENT
from tests.unit.feed.world import World, code


def slowly(world):
    """Make each slice take two minutes, so that a poll has time for only a few."""
    return {"on_step": lambda step: world.clock.advance(minutes=2)}


def test_thousands_of_open_failures_cost_a_poll_one_small_batch_and_each_has_its_turn(world):
    legs = world.book_many(2_050, seconds_apart=1, counterparty="Nobody")
    world.settle()
    for _ in range(21):
        batches_before = len(world.ice.fetches)
        world.poll()
        [batch] = world.ice.fetches[batches_before:]
        assert len(batch) <= 100
    assert sorted(world.fetched) == legs
    assert world.new_failures() == []


def test_directory_change_fetches_only_the_legs_that_it_touches(world):
    world.directory.put("Northwind", "EBPCLI1")
    world.book_many(5)
    theirs = world.book_many(2, first=2001, counterparty=" NORTHWIND")
    world.settle()
    world.directory.put("Northwind", "EBPCLI2")
    world.directory.put("Newcomer", "EBPCLI3")
    assert world.poll().published == 2
    assert world.fetched == theirs


def test_directory_in_another_order_or_with_repeated_lines_is_no_change(world):
    world.book_many(3)
    world.settle()
    world.directory.lines = world.directory.lines[::-1] * 2
    world.poll()
    assert world.fetched == []


def test_long_repair_pauses_for_each_window_and_resumes():
    world = World(slice_size=3)
    world.book_many(18)
    world.settle()
    world.configure_mapping(omit_fields=("tradeName",))
    published = [world.poll(**slowly(world)).published for _ in range(6)]
    assert 0 < published[0] < 18 == sum(published)
    assert not any("tradeName" in event["ice"] for event in world.latest.values())


def test_mass_change_cannot_pass_the_brake_in_the_instalments_of_a_paused_repair():
    world = World(slice_size=3)
    world.book_many(30)
    world.settle()
    world.configure_mapping(portfolio_pattern="nothing like it")
    for _ in range(12):
        world.poll(**slowly(world))
    assert world.new_failures() == []
    assert "30 failed" in world.alerts[0].message


def test_overlap_does_not_slip_a_held_change_past_the_brake(world):
    world.book_many(25, seconds_apart=1)
    world.poll(minutes=1)
    world.configure_mapping(portfolio_pattern="nothing like it")
    world.poll(minutes=1)
    world.poll(minutes=1)
    assert world.new_failures() == []


def test_undoing_a_held_change_of_settings_lifts_the_brake(world):
    world.book_many(25, tradeLegCode=None)
    world.settle()
    world.configure_mapping(leg_id_source="leg-code")
    assert world.poll().alerts
    world.configure_mapping(leg_id_source="either")
    report = world.poll()
    assert (report.alerts, report.delivered) == ((), 0)


def test_large_client_renamed_everywhere_in_ice_needs_no_operator(world):
    legs = world.book_many(25)
    world.settle()
    world.directory.lines = [A_CLIENT._replace(name="Harbour Group")]
    for leg_id in legs:
        world.ice.legs[leg_id]["counterparty"] = "Harbour Group"
    report = world.poll()
    assert (report.alerts, report.delivered) == ((), 0)


def test_harmless_directory_changes_flow_while_a_drastic_one_is_held(world):
    world.book_many(25)
    world.book(2001, counterparty="Newcomer")
    world.settle()
    world.directory.lines = [Counterparty("Newcomer", "EBPCLI3", "Client")]
    assert world.poll().alerts
    assert world.news() == [(code(2001), 1, "active")]


@pytest.mark.parametrize(
    ("legs", "book", "held"),
    [(20, 20, False), (21, 419, True), (21, 420, False), (200, 10**6, False), (201, 10**6, True)],
)
def test_brake_holds_over_200_legs_or_over_20_that_are_over_5_percent(legs, book, held):
    assert BrakeLimits().exceeded_by(legs, lambda: book) is held


def test_freed_id_goes_to_the_earliest_created_of_the_legs_that_wait_for_it(world):
    world.book(1001)
    for leg_id in (1003, 1002):
        world.clock.advance(minutes=1)
        world.book(leg_id, tradeLegCode=code(1001))
    world.settle()
    world.edit(1001, tradeLegCode=code(1009))
    world.poll()
    assert world.latest[code(1001)]["ice"]["tradeLegId"] == 1003
    assert "ICE leg 1003" in next(
        failure["violations"][0]["message"] for failure in world.new_failures() if failure["status"] == "open"
    )


def test_ids_swapped_across_slices_settle_within_the_poll():
    world = World(slice_size=1)
    world.book_many(2)
    world.settle()
    world.edit(1001, tradeLegCode=code(1002))
    world.clock.advance(minutes=1)
    world.edit(1002, tradeLegCode=code(1001))
    world.poll()
    assert [(event["status"], event["ice"]["tradeLegId"]) for event in world.latest.values()] == [
        ("active", 1002),
        ("active", 1001),
    ]
    assert world.open_failures == {}


def test_backfill_publishes_its_range_and_leaves_the_cursor_alone(world):
    for leg_id, day in enumerate(("2021-01-05", "2021-02-05", "2021-03-05"), start=1001):
        world.book(leg_id, creationTime=f"{day} 10:00:00", lastUpdateTime=f"{day} 10:00:00")
    world.poll()
    cursor = world.progress.cursor
    backfill(world.feed(), datetime(2021, 2, 1, tzinfo=UTC), datetime(2021, 3, 1, tzinfo=UTC))
    assert world.news() == [(code(1002), 1, "active")]
    assert world.progress.cursor == cursor


@pytest.mark.parametrize(("start", "end"), [("2021-02-01", "2021-03-01"), ("2021-03-01T00:00Z", "2021-02-01T00:00Z")])
def test_backfill_refuses_a_zoneless_or_backward_range(world, start, end):
    with pytest.raises(SettingsError):
        backfill(world.feed(), datetime.fromisoformat(start), datetime.fromisoformat(end))


def test_poll_does_not_read_again_the_failures_that_it_has_just_opened(world):
    legs = world.book_many(3, tradeCode=None)
    world.poll()
    assert world.fetched == legs


def test_many_refused_legs_cost_a_poll_few_calls_and_recover_quickly():
    world = World(sweep_interval=timedelta(days=1))
    legs = world.book_many(151)
    world.ice.refused.update(legs[:150])
    world.settle()
    for _ in range(15):
        calls = len(world.ice.fetches)
        world.poll()
        assert len(world.ice.fetches) - calls < 40
    assert set(world.fetched) >= set(legs[:150])
    world.ice.refused.clear()
    for _ in range(3):
        world.poll()
    assert world.open_failures == {}
