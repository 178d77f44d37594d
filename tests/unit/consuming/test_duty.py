import pytest

from dfo_trade_engine.delivery.duty import RelayDuty
from dfo_trade_engine.delivery.errors import WrongBindingError
from dfo_trade_engine.testing.publisher import InMemoryPublisher
from tests.unit.consuming.rig import Rig


@pytest.fixture
def rig():
    return Rig()


@pytest.fixture
def duties(rig):
    return [RelayDuty(rig.repo, InMemoryPublisher(rig.broker), ["out"], rig.clock, "dfo") for _ in range(2)]


def turns(rig, names, *duties):
    rig.send(names)
    rig.run()
    return [duty.turn() for duty in duties]


def test_only_the_holder_relays_and_hands_over_when_it_closes(rig, duties):
    first, second = duties
    assert turns(rig, "a1", first, second) == [1, 0]
    assert turns(rig, "a2", second, first) == [0, 1]
    first.close()
    rig.clock.advance(seconds=2)
    assert turns(rig, "a3", second, first) == [1, 0]
    assert [message.value for message in rig.broker.topics["out"]] == [b"a1", b"a2", b"a3"]


def test_a_paused_holder_is_replaced_and_can_serve_again(rig, duties):
    first, second = duties
    first.turn()
    rig.clock.advance(seconds=60)
    second.turn()
    assert turns(rig, "a1", first, first, second) == [0, 0, 1]
    second.close()
    rig.clock.advance(seconds=2)
    assert turns(rig, "a2", first) == [1]


def test_a_holder_that_fails_gives_up_the_lease_and_keeps_the_outbox(rig, duties):
    first, second = duties
    first.turn()
    first.close()
    rig.broker.place = "elsewhere"
    with pytest.raises(WrongBindingError):
        first.turn()
    rig.broker.place = "memory"
    assert turns(rig, "a1", second) == [1]


def test_what_a_departing_holder_leaves_behind_is_seen_through(rig, duties):
    first, second = duties
    first.turn()
    turns(rig, "a1 a2")
    pauses = []

    def pause(seconds):
        if not pauses:
            first.turn(lambda: True)
            first.close()
        pauses.append(seconds)
        rig.clock.advance(seconds=seconds)

    second.see_through(pause)
    assert [message.value for message in rig.broker.topics["out"]] == [b"a1", b"a2"]


def test_seeing_through_does_not_wait_for_later_appends(rig, duties):
    first, second = duties
    first.turn()
    turns(rig, "a1")
    second.see_through(lambda _: first.turn() and turns(rig, "a2"))
    assert [message.value for message in rig.broker.topics["out"]] == [b"a1"]
