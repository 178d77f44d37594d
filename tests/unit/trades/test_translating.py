from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfo_debezium.testing import UNAVAILABLE, a_deal, a_tombstone
from dfo_trade_engine.delivery.errors import OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.builders import a_leg
from tests.unit.trades.world import FORWARDS, SPOTS, World, gaps, ice_update

NOON = datetime(2024, 3, 4, 12, tzinfo=UTC)


@pytest.fixture
def world():
    return World()


def traders(world):
    return [(event.version, event.execution.trader) for event in world.events]


def test_ids_of_different_tables_and_sources_never_collide(world):
    world.from_ice(ice_update(a_leg()))
    for layout in (SPOTS, FORWARDS):
        world.from_bos("c", a_deal(id="EBFX60418337001"), 10, layout)
    world.translate()
    assert len({event.id for event in world.events}) == 3


def test_a_deals_version_rises_by_one_with_each_change_that_alters_it(world):
    for lsn, trader in [(10, "a"), (25, "a"), (90, "b"), (25, "a"), (95, "c")]:
        world.from_bos("u", a_deal(trader=trader), lsn, at=NOON)
    world.translate()
    assert traders(world) == [(1, "a"), (2, "b"), (3, "c")]
    assert [each.last_update_time - NOON for each in world.events] == [timedelta(milliseconds=n) for n in range(3)]


def test_a_change_that_was_open_during_the_snapshot_is_not_lost(world):
    world.from_bos("r", a_deal(trader="snapshot"), 100)
    world.from_bos("u", a_deal(trader="open at the time"), 90)
    world.from_bos("r", a_deal(trader="snapshot"), 100)
    world.translate()
    assert traders(world) == [(1, "snapshot"), (2, "open at the time")]


def test_a_snapshot_row_that_was_overtaken_is_dropped_and_a_later_one_is_not(world):
    for op, lsn in [("u", 200), ("r", 100), ("r", 300)]:
        world.from_bos(op, a_deal(trader=str(lsn)), lsn)
    world.translate()
    assert traders(world) == [(1, "200"), (2, "300")]


def test_an_unavailable_value_keeps_its_last_one(world):
    world.from_bos("c", a_deal(trader="a"), 1)
    world.from_bos("u", a_deal(trader=UNAVAILABLE, status="cancelled"), 2)
    world.from_bos("u", a_deal(id=2, trader=UNAVAILABLE), 3)
    world.translate()
    assert traders(world) == [(1, "a"), (2, "a")]
    assert world.dead_letters == ["The change leaves out trader, whose earlier value is not known."]


@pytest.mark.parametrize("compacted", [False, True])
def test_a_deal_is_deleted_once_by_its_delete_or_its_tombstone(world, compacted):
    world.from_bos("c", a_deal(), 1)
    if not compacted:
        world.from_bos("d", a_deal(), 2)
    world.from_debezium(a_tombstone(FORWARDS, a_deal()))
    world.from_debezium(a_tombstone(FORWARDS, a_deal(id=99)))
    world.translate()
    created, deleted = world.events
    assert (deleted.version, deleted.status, deleted.product) == (2, "deleted", created.product)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"sell_amount": Decimal("1.00")}, {"amounts": "contradictory"}),
        ({"sell_amount": None}, {"amounts": "missing"}),
        ({"rate_symbol": "EURUSD"}, {"amounts": "contradictory"}),
        ({"rate_symbol": None}, {"exchangeRate": "missing"}),
        ({"sell_currency": "GBP"}, {"sides": "invalid"}),
        ({"status": "limbo"}, {"lifecycle": "invalid"}),
    ],
)
def test_a_doubtful_deal_is_published_as_incomplete(world, changes, expected):
    world.from_bos("c", a_deal(**changes), 1)
    world.translate()
    assert [gaps(event) for event in world.events] == [expected]


def test_bad_messages_are_held_and_stop_nothing(world):
    world.send("ice", "x", b"{")
    world.from_bos("c", a_deal(client_id=None), 1)
    world.from_bos("c", a_deal(id=2, trader="x" * 1_000_000), 2)
    world.from_ice(ice_update(a_leg()))
    world.translate()
    assert (len(world.events), len(world.dead_letters)) == (1, 3)


def change_both(world, number):
    world.from_ice(ice_update(a_leg(customFields__Trader=str(number)), number))
    world.from_bos("u", a_deal(trader=str(number)), number * 10)


STEPS = ["change", "change", "translate", "crash", "back up", "roll back", "lose database", "compact", "repeat"]


@given(st.lists(st.sampled_from(STEPS), min_size=4, max_size=25))
def test_versions_never_go_back_and_no_state_is_stale_whatever_befalls_the_database(steps):
    world, backup, changes = World(), {}, 0
    for step in ["change", *steps, "translate"]:
        if step == "change":
            change_both(world, changes := changes + 1)
        elif step == "crash":
            world.translate(relay=False)
        elif step == "back up":
            backup = world.state.backup()
        elif step in ("roll back", "lose database"):
            world.state.restore(backup if step == "roll back" else {})
        elif step in ("compact", "repeat"):
            world.inputs.place += "'"  # A new place is read from its start.
            for messages in world.inputs.topics.values() if step == "compact" else ():
                del messages[:-1]
        else:
            try:
                world.translate()
            except OutOfStepError:
                world.restore()
                world.translate()
    for source in ("ICE", "BOS"):
        # A run that was in doubt may be sent again, as the same bytes.
        events = {value: each for value, each in zip(world.values, world.events, strict=True) if each.source == source}
        versions = [each.version for each in events.values()]
        states = [int(each.execution.trader) for each in events.values()]
        assert states == sorted(set(states)) and states[-1] == changes
        assert versions == (states if source == "ICE" else list(range(1, len(states) + 1)))


@pytest.fixture
def published(world):
    for number in (1, 2):
        change_both(world, number)
    world.translate()
    return world


@pytest.mark.parametrize("database_lost", [False, True])
def test_the_side_cannot_change_on_a_topic(published, database_lost):
    before = published.values
    if database_lost:
        published.state.restore({})
        published.restore()
    published.side = "ebury"
    change_both(published, 3)
    with pytest.raises(SettingsError, match="DFO_TRADES_BUY_SELL_SIDE=counterparty"):
        published.translate()
    assert published.values == before and not published.dead_letters


def test_a_lost_topic_is_refilled_with_each_last_event(published):
    last = {event.id: value for event, value in zip(published.events, published.values, strict=True)}
    published.broker.topics.clear()
    for attempt in (published.translate, published.restore):
        with pytest.raises(OutOfStepError, match="dfo translate republish"):
            attempt()
    assert published.republish() == 2
    assert sorted(published.values) == sorted(last.values())


def test_an_old_database_cannot_republish_over_newer_events(published):
    backup = published.state.backup()
    change_both(published, 3)
    published.translate()
    published.state.restore(backup)
    with pytest.raises(OutOfStepError, match="dfo translate restore"):
        published.republish()
    assert len(published.values) == 6


def test_versions_carry_on_in_a_renamed_topic(published):
    published.topic = "renamed"
    with pytest.raises(WrongBindingError, match="dfo translate rebind"):
        published.translate()
    assert published.rebind() == 2
    change_both(published, 3)
    published.translate()
    assert sorted(traders(published)) == [(2, "2"), (2, "2"), (3, "3"), (3, "3")]


def test_a_stray_message_does_not_bar_a_restore(published):
    published.broker.topics["trades"].append(Message("trades", "x", b"hello"))
    assert published.restore() == 4
