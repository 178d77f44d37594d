"""Faults of crashes and of rival processes that other publishers are known for."""

from contextlib import contextmanager, suppress
from itertools import count

import pytest

from dfo_trade_engine.delivery.errors import DeliveryError, LeaseLostError, OutOfStepError
from tests.unit.feed.world import FAILURES, UPDATES, CheckedPublisher, World, code, intercept, once_before


class Killed(BaseException):
    pass


def poll_until_killed(world, step):
    """Kill the poll at its nth step, counting both sides of each call and commit. Say whether it got that far."""
    steps = count()

    def tick():
        if next(steps) == step:
            raise Killed

    def call(original, *arguments):
        tick()
        result = original(*arguments)
        tick()
        return result

    @contextmanager
    def transaction(original, lease):
        with original(lease) as state:
            yield state
            tick()
        tick()

    undo = [
        intercept(world.ice, "search", call),
        intercept(world.ice, "fetch", call),
        intercept(world.publisher, "publish", call),
        intercept(world.repo, "transaction", transaction),
    ]
    with suppress(Killed):
        world.poll()
    for each in undo:
        each()
    return next(steps) > step


def busy_world():
    """The next poll has an amendment, a new id, a failure, a new leg and a deletion to publish."""
    world = World(slice_size=2)
    world.book_many(4)
    world.settle()
    world.ice.delete(1004)
    world.sweep()
    world.edit(1001, instrument__strike="1.5")
    world.edit(1002, tradeLegCode=code(1009))
    world.edit(1003, counterparty=None)
    world.book(1005)
    world.clock.advance(minutes=15)
    return world


def test_kill_at_any_step_loses_nothing_and_repeats_only_identical_messages():
    undisturbed = busy_world()
    assert undisturbed.poll().delivered == 6
    repeats = 0
    for step in count():
        world = busy_world()
        if not poll_until_killed(world, step):
            break
        world.poll(minutes=0)
        for topic in (UPDATES, FAILURES):
            assert set(world.values(topic)) == set(undisturbed.values(topic)), f"killed at step {step}"
        assert world.latest == undisturbed.latest, f"killed at step {step}"
        repeats += len(world.values()) - len(undisturbed.values())
    assert repeats, "no kill fell between a send and its record"


def test_changed_partition_count_stops_publishing(world):
    world.poll()
    world.book(1001)
    world.publisher.broker.partitions = 24
    with pytest.raises(OutOfStepError, match="had 1 partitions and now has 24"):
        world.poll()
    assert world.values() == []


@pytest.mark.parametrize(
    ("port", "paused_before"), [("ice", "fetch"), ("publisher", "claim"), ("publisher", "publish")]
)
def test_paused_poller_that_resumes_after_its_successor_moves_nothing(world, port, paused_before):
    left_by_successor = []

    def successor():
        world.edit(1001, instrument__strike="1.2")
        assert world.poll(publisher=CheckedPublisher(world.publisher.broker)).outcome == "done"
        left_by_successor.extend([world.values(), world.repo.backup()])

    world.book(1001, instrument__strike="1.1")
    once_before(getattr(world, port), paused_before, successor)
    with pytest.raises((LeaseLostError, DeliveryError)):
        world.poll()
    assert [world.values(), world.repo.backup()] == left_by_successor
    assert world.latest[code(1001)]["ice"]["instrument"]["strike"] == "1.2"


def test_run_that_the_broker_takes_only_in_part_fails_the_poll_and_is_delivered_by_the_next(world):
    def refuse_one(original, messages):
        original(messages[1:])
        raise DeliveryError("Kafka refused a partition.")

    legs = world.book_many(3)
    undo = intercept(world.publisher, "publish", refuse_one)
    with pytest.raises(DeliveryError):
        world.poll()
    undo()
    assert world.poll().delivered == 3
    assert set(world.news()) == {(code(leg_id), 1, "active") for leg_id in legs}


def test_request_to_stop_finishes_the_slice_in_hand_and_the_next_poll_carries_on():
    world = World(slice_size=5)
    legs = world.book_many(20, seconds_apart=3600)
    report = world.poll(should_stop=lambda: bool(world.values()))
    assert report.outcome == "stopped"
    assert 0 < report.published == len(world.values()) <= 5
    world.poll()
    assert world.news() == [(code(leg_id), 1, "active") for leg_id in legs]
