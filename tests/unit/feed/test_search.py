from datetime import timedelta
from itertools import pairwise

import pytest
from attrs import evolve

from dfo_trade_engine import SettingsError
from dfo_trade_engine.feed.domain.ledger.windows import Span
from dfo_trade_engine.feed.ports import IceRefusedError, ReplyTooLargeError
from tests.unit.feed.world import World, code, intercept

CAP = 10


@pytest.fixture(params=[False, True], ids=["inclusive", "exclusive"])
def capped(request):
    world = World(trusted_below=CAP)
    world.ice.cap, world.ice.exclusive_bounds = CAP, request.param
    return world


def ignore_creation_time(original, search):
    return original(evolve(search, created=None))


def refuse_creation_time(original, search):
    if search.created:
        raise IceRefusedError("ICE does not know the field CreationTime.")
    return original(search)


def test_quiet_poll_costs_two_searches_and_no_fetch(world):
    world.book_many(5)
    world.settle()
    world.poll()
    assert (len(world.ice.searches), world.ice.fetches) == (2, [])


def test_no_transaction_holds_more_than_a_slice_even_for_one_dense_second():
    world = World(slice_size=4, batch_size=3)
    legs = world.book_many(15, seconds_apart=0)
    done = [0]
    world.poll(on_step=lambda step: done.append(step.done))
    assert max(after - before for before, after in pairwise(done)) == 4
    assert max(map(len, world.ice.fetches)) == 3
    assert sorted(world.fetched) == legs


def test_bulk_edit_in_one_second_is_narrowed_by_creation_time(capped):
    legs = capped.book_many(35, seconds_apart=3600)
    for leg_id in legs:
        capped.ice.edit(leg_id)
    capped.poll()
    assert sorted(capped.latest) == [code(leg_id) for leg_id in legs]
    assert capped.alerts == []


@pytest.mark.parametrize("creation_filter", [None, ignore_creation_time, refuse_creation_time])
def test_bulk_import_in_one_second_is_narrowed_by_the_books_seen_so_far(capped, creation_filter):
    if creation_filter:
        intercept(capped.ice, "search", creation_filter)
    for leg_id, book in enumerate("ABC", start=1001):
        capped.book(leg_id, bookName=book)
    capped.settle()
    for first, book in zip((2001, 3001, 4001), "ABC", strict=True):
        capped.book_many(8, first=first, seconds_apart=0, bookName=book)
    assert capped.poll().published == 24
    assert capped.alerts == []


def test_book_never_seen_before_does_not_pass_for_proof(capped):
    capped.book(1001, bookName="OLD")
    capped.settle()
    capped.book_many(15, first=2001, seconds_apart=0, bookName="NEW")
    capped.poll()
    assert {alert.kind for alert in capped.alerts} == {"unproven-search"}


def test_second_that_stays_unproven_is_named_in_an_alert_and_the_poll_goes_on(capped):
    capped.book_many(15, seconds_apart=0)
    capped.book_many(1, first=2001, seconds_apart=60)
    report = capped.poll()
    assert report.published == CAP + 1
    assert any("2025-09-01T09:00:00Z" in message for message in report.alerts)
    assert capped.progress.cursor == capped.clock()


def test_unproven_alert_outlasts_the_window_and_closes_when_a_sweep_gets_the_whole_second(capped):
    capped.book_many(15, seconds_apart=0)
    capped.book_many(1, first=2001, seconds_apart=60)
    capped.settle()
    capped.sweep()
    assert capped.alerts
    capped.ice.cap = None
    assert capped.sweep().published == 5
    assert capped.alerts == []


def test_dense_second_raises_no_alert_once_ice_has_given_a_longer_reply():
    world = World(trusted_below=CAP)
    world.book(2001)
    world.settle()
    world.book_many(15, seconds_apart=0)
    assert world.poll().published == 15
    assert world.alerts == []


def test_cap_that_ice_brings_in_later_is_noticed():
    world = World(trusted_below=CAP)
    world.book_many(40)
    world.settle()
    world.ice.cap = CAP
    world.book_many(25, first=2001)
    assert world.poll().published == 25


def test_reply_too_large_to_read_is_split():
    def limited(original, search):
        if len(reply := original(search)) > 5:
            raise ReplyTooLargeError("ICE's reply is too large.")
        return reply

    world = World()
    intercept(world.ice, "search", limited)
    world.book_many(20)
    assert world.poll().published == 20


def test_ice_that_ignores_the_window_is_a_settings_error_after_few_searches():
    world = World(trusted_below=CAP)
    world.book_many(15)
    always = Span.all_time(world.ice.zone)
    intercept(world.ice, "search", lambda original, search: original(evolve(search, updated=always)))
    with pytest.raises(SettingsError, match="DFO_ICE_WINDOW_QUERY"):
        world.poll()
    assert len(world.ice.searches) < 50
    assert world.progress.cursor is None


def test_list_of_books_limits_every_search():
    world = World(books=("A", "B"))
    for leg_id, book in enumerate("ABC", start=1001):
        world.book(leg_id, bookName=book)
    world.poll()
    world.sweep()
    assert list(world.latest) == [code(1001), code(1002)]
    assert {search.books for search in world.ice.searches} == {("A", "B")}


def test_window_of_more_than_a_slice_is_halved_by_time_so_that_older_updates_go_first():
    world = World(slice_size=4)
    legs = range(1020, 1000, -1)
    for leg_id in legs:
        world.book_many(1, first=leg_id)
    world.poll()
    assert list(world.latest) == [code(leg_id) for leg_id in legs]


def test_future_dated_legs_that_are_already_failures_cost_a_poll_one_search():
    world = World(sweep_interval=timedelta(days=1))
    world.book_many(300, lastUpdateTime="2099-01-01 00:00:00")
    world.settle()
    assert len(world.open_failures) == 300
    world.poll()
    assert len(world.ice.searches) == 2
    world.book(2001, lastUpdateTime=world.wall_time(minutes=-7))
    assert world.poll().published == 1


def test_original_beats_its_copy_although_ruling_out_a_cap_parts_them(world):
    world.book_many(150)
    world.book(5001, tradeCode=code(1001)[:-3])
    world.book_many(300, first=2001)
    world.edit(1001, instrument__strike="1.5")
    world.poll()
    assert world.open_failures == {5001: ["leg-id-conflict"]}


def test_book_that_ice_no_longer_knows_leaves_a_crowded_second_unproven_and_stops_nothing(world):
    def refusing_the_closed_book(original, search):
        if "CLOSED" in search.books:
            raise IceRefusedError("No such book.")
        return original(search)

    world.book(9001, bookName="CLOSED")
    world.poll()
    world.ice.delete(9001)
    world.book_many(120, seconds_apart=0)
    intercept(world.ice, "search", refusing_the_closed_book)
    assert world.poll().published == 120
    assert {alert.kind for alert in world.alerts} == {"unproven-search"}
