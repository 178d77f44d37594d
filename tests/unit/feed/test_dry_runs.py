import pytest

from dfo_trade_engine.delivery.errors import WrongBindingError
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.exact_json import loads
from dfo_trade_engine.feed.preview import preview_poll, preview_reconcile
from tests.unit.feed.world import FAILURES, code


@pytest.mark.parametrize("preview", [preview_poll, preview_reconcile])
def test_dry_run_writes_nothing_and_needs_no_lease(world, preview):
    world.book(1001)
    world.book(1002, counterparty=None)
    with world.repo.lease():
        assert len(list(preview(world.feed()))) == 2
    assert world.repo.backup() == {}
    assert world.publisher.broker.topics == world.publisher.broker.epochs == {}


def test_dry_run_shows_exactly_what_the_poll_then_sends(world):
    world.book_many(3)
    world.settle()
    world.edit(1001, instrument__strike="1.5")
    world.edit(1002, tradeLegCode=code(1009))
    world.edit(1003, counterparty=None)
    shown = [encode(event) for event in preview_poll(world.feed())]
    world.poll(minutes=0)
    assert len(shown) == 4
    assert list(map(loads, shown)) == list(map(loads, world.values()[3:] + world.values(FAILURES)))


def test_dry_reconciliation_shows_what_the_brake_holds_and_leaves_it_held(world):
    legs = world.book_many(25)
    world.settle()
    for leg_id in legs[:21]:
        world.ice.delete(leg_id)
    world.sweep()
    world.sweep()
    before = world.repo.backup()
    shown = [(event.id, event.status) for event in preview_reconcile(world.feed())]
    assert shown == [(code(leg_id), "deleted") for leg_id in legs[:21]]
    assert world.repo.backup() == before


def test_dry_run_refuses_another_ice(world):
    world.poll()
    world.ice.source = "ice-uat.test"
    with pytest.raises(WrongBindingError):
        list(preview_poll(world.feed()))
