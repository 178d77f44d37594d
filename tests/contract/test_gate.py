"""One set of rules for the gate, on each of its stores."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.consuming import SqlGate
from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.consuming.gate import Gate, GateItem, item_of
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from dfo_trade_engine.testing.gate import InMemoryGate
from tools.services import fresh_database


def item(name, needs="", provides="", withdraws=""):
    """The key is the name's first letter."""
    return GateItem(name[0], name.encode(), *(tuple(names.split()) for names in (needs, provides, withdraws)))


class Door:
    """A gate with a transaction for each call."""

    def __init__(self, repo=None):
        self.clock = FakeClock(datetime(2025, 1, 6, tzinfo=UTC))
        self.repo = repo or InMemoryConsumerState(self.clock, parts=InMemoryGate)

    def do(self, method, *arguments):
        with self.repo.work() as store:
            passed = getattr(Gate(store, self.clock), method)(*arguments)
        return " ".join(each.payload.decode() for each in passed or ())

    def offer(self, *items):
        return self.do("offer", items)

    def operate(self, action, *places):
        sequences = [self.held[place].sequence for place in places]
        with self.repo.work() as store:
            action(store, sequences, self.clock())

    @property
    def held(self):
        with self.repo.reading() as store:
            return store.held.page(0, 100)

    @property
    def alerts(self):
        with self.repo.reading() as store:
            return [alert.kind for alert in store.alerts.all()]


@pytest.fixture(scope="module", params=["memory", "sqlite", "postgres"])
def engine(request, tmp_path_factory):
    if request.param == "memory":
        yield None
    elif request.param == "sqlite":
        yield from migrated(f"sqlite:///{tmp_path_factory.mktemp('gate') / 'gate.sqlite'}")
    else:
        with fresh_database(request.getfixturevalue("postgres_server_url")) as url:
            yield from migrated(url)


def migrated(url):
    engine = create_database_engine(url)
    migrate(engine, ["consuming"])
    yield engine
    engine.dispose()


@pytest.fixture
def door(engine):
    return Door(engine and SqlConsumerState(engine, uuid4().hex, SqlGate))


def test_an_item_waits_for_every_prerequisite_and_says_which(door):
    assert door.offer(item("a", "x y")) == ""
    assert door.do("provide", ["x"]) == ""
    assert [(held.waits_for, held.reason, held.since) for held in door.held] == [("y", "Needs y.", door.clock())]
    assert door.do("provide", ["y"]) == "a"
    assert door.held == []


def test_release_is_transitive(door):
    for each in (item("flow", "deal"), item("deal", "set", "deal"), item("set", "party", "set")):
        assert door.offer(each) == ""
    assert door.offer(item("party", provides="party")) == "party set deal flow"


def test_a_fresh_item_neither_overwrites_nor_overtakes_a_parked_one(door):
    assert door.offer(item("a1", "x")) + door.offer(item("a2", "x"), item("a3")) == ""
    assert door.offer(item("b")) == "b"
    assert door.offer(item("x", provides="x"), item("a4")) == "x a1 a2 a3 a4"


def test_a_creation_goes_ahead_of_its_own_updates_once_it_can(door):
    assert door.offer(item("a1", "a"), item("a0", "set", "a"), item("a2", "a")) == ""
    assert [held.waits_for for held in door.held] == ["a", "set", "a"]
    assert door.do("provide", ["set"]) == "a0 a1 a2"


def test_a_withdrawn_prerequisite_holds_what_comes_later(door):
    door.do("provide", ["x", "y"])
    door.do("withdraw", ["x"])
    assert door.offer(item("a", "x"), item("y", withdraws="y"), item("b", "y")) == "y"
    with door.repo.reading() as store:
        assert Gate(store, door.clock).missing(["x", "y"]) == {"x", "y"}
    assert door.do("provide", ["x", "y"]) == "a b"


def test_those_who_waited_go_before_a_deletion(door):
    door.offer(item("a1", "x"), item("a2", "x"))
    assert door.offer(item("x1", provides="x"), item("x2", "x", withdraws="x")) == "x1 a1 a2 x2"


def test_a_failed_transaction_leaves_the_item_parked(door):
    door.offer(item("a", "x"))
    with pytest.raises(KeyError), door.repo.work() as store:
        raise KeyError(Gate(store, door.clock).provide(["x"]))
    assert door.do("provide", ["x"]) == "a"


def test_an_old_item_is_a_dead_letter_that_keeps_its_place_until_replayed(door):
    door.offer(item("a1", "x"))
    door.clock.advance(hours=23)
    assert (door.do("review"), door.alerts) == ("", [])
    door.clock.advance(hours=1)
    assert (door.do("review"), door.alerts) == ("", ["dead-letters"])
    assert door.offer(item("x", provides="x"), item("a2")) == "x"
    door.operate(held_messages.request_replay, 0)
    assert (door.do("review"), door.alerts, door.held) == ("a1 a2", [], [])


def test_a_replay_that_still_cannot_pass_waits_as_long_again(door):
    door.offer(item("a", "x"))
    for _ in range(2):
        door.clock.advance(hours=24)
        door.do("review")
        assert [held.kind for held in door.held] == ["dead"]
        door.operate(held_messages.request_replay, 0)
        door.do("review")
        assert ([held.kind for held in door.held], door.alerts) == (["waiting"], [])
    assert door.do("provide", ["x"]) == "a"


def test_a_discard_lets_through_those_behind(door):
    door.offer(item("a1", "x"), item("a2"), item("a3", "y"))
    door.operate(held_messages.discard, 0)
    assert door.do("review") == "a2"
    with door.repo.reading() as store:
        assert not Gate(store, door.clock).is_due()


def test_any_name_and_any_bytes_come_back_unchanged(door):
    odd = GateItem("k\0'\"" * 900, bytes(range(256)), ("\ud800\n" * 900, "", "é"))
    door.offer(odd)
    assert [item_of(held) for held in door.held] == [odd]
    with door.repo.work() as store:
        assert Gate(store, door.clock).provide(odd.needs) == [odd]


NAMES = st.lists(st.sampled_from("abcd"), max_size=2, unique=True).map(" ".join)
ITEMS = st.tuples(st.sampled_from("abcde"), NAMES, NAMES, st.sampled_from(["", "", "", "a", "b"]))


@given(st.lists(st.lists(ITEMS, max_size=6), max_size=6))
def test_nothing_passes_early_or_twice_and_nothing_free_stays_parked(batches):
    door, offered, present = Door(), {}, set()
    for number, batch in enumerate(batches):
        items = {f"{key}{number}{place}": names for place, (key, *names) in enumerate(batch)}
        items = {name: item(name, *names) for name, names in items.items()}
        offered |= items
        for name in door.offer(*items.values()).split():
            first = next(each for each in offered.values() if each.key == name[0])
            passed = offered.pop(name)
            assert present >= set(passed.needs)
            assert passed == first or (set(passed.provides) - present and set(first.needs) - present)
            present = (present - set(passed.withdraws)) | set(passed.provides)
        assert [item_of(held) for held in door.held] == list(offered.values())
        for head in {held.key: held for held in reversed(door.held)}.values():
            assert head.waits_for in set(item_of(head).needs) - present
