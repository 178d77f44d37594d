import pytest
from pytest_bdd import parsers, scenarios, then, when

from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.consuming.gate import Gate, GateItem
from tests.contract.test_gate import Door

scenarios("treasury/gate.feature")


@pytest.fixture
def door():
    return Door()


@pytest.fixture
def sent():
    return []


def creation(trade):
    return GateItem(trade, f"create {trade},".encode(), provides=(f"trade {trade}",))


@when(parsers.parse('"{update}" of trade {trade} arrives'))
def update_arrives(door, sent, update, trade):
    sent.append(door.offer(GateItem(trade, f"{update},".encode(), needs=(f"trade {trade}",))))


@when(parsers.parse("the creation of trade {trade} arrives"))
def creation_arrives(door, sent, trade):
    sent.append(door.offer(creation(trade)))


@when(parsers.parse("the creation of trade {trade} arrives, and sending fails"))
def sending_fails(door, trade):
    with pytest.raises(OSError, match="update"), door.repo.work() as store:
        raise OSError(Gate(store, door.clock).offer([creation(trade)]))


@when(parsers.parse("trade {trade} is {changed}"))
def seeded_or_withdrawn(door, sent, trade, changed):
    sent.append(door.do({"seeded": "provide", "withdrawn": "withdraw"}[changed], [f"trade {trade}"]))


@when(parsers.parse("{hours:d} hours pass"))
def time_passes(door, sent, hours):
    door.clock.advance(hours=hours)
    sent.append(door.do("review"))


@when("an operator replays it")
def replay(door, sent):
    door.operate(held_messages.request_replay, 0)
    sent.append(door.do("review"))


@then("nothing has been sent")
def nothing_sent(sent):
    assert not any(sent)


@then(parsers.parse('"{names}" have been sent'))
def were_sent(sent, names):
    assert " ".join(filter(None, sent)) == f"{names},"


@then(parsers.parse('operators see that {key} waits for "{name}"'))
def is_seen_waiting(door, key, name):
    assert [(held.key, held.waits_for, held.since) for held in door.held] == [(key, name, door.clock())]


@then("it is a dead letter with an alert")
def is_dead(door):
    assert ([held.kind for held in door.held], door.alerts) == (["dead"], ["dead-letters"])
