"""The gate on real Postgres, with two transactions open at once."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from sqlalchemy import text

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.consuming import SqlGate
from dfo_runner.wiring import system_clock
from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.consuming.gate import Gate, GateItem
from tests.system.database.locks import is_blocked
from tools.services import fresh_database


@pytest.fixture(scope="module")
def engine(postgres_server_url):
    with fresh_database(postgres_server_url) as url:
        engine = create_database_engine(url)
        migrate(engine, ["consuming"])
        yield engine
        engine.dispose()


@pytest.fixture
def repo(engine, request):
    return SqlConsumerState(engine, request.node.name, SqlGate)


def offering(*items):
    return lambda store: Gate(store, system_clock).offer(items)


def alone(repo, action):
    with repo.work() as store:
        return action(store)


def race(engine, repo, first, second):
    """Keep the first open until the second has ended or is blocked. Return what passed, and whether it was blocked."""
    with ThreadPoolExecutor(1) as pool:
        with repo.work() as store:
            passed = first(store)
            later = pool.submit(alone, repo, second)
            blocked = is_blocked(engine, later)
        return [item.key for item in (*passed, *later.result())], blocked


SET = GateItem("the set", b"", provides=("set",))
DEAL = GateItem("the deal", b"", needs=("set",), provides=("deal",))
FLOW = GateItem("the flow", b"", needs=("deal",))


@pytest.mark.parametrize("items", list(permutations([SET, DEAL, FLOW])), ids=lambda items: repr([i.key for i in items]))
def test_no_wake_up_is_lost_when_one_lands_while_another_parks(engine, repo, items):
    before = [item.key for item in alone(repo, offering(items[0]))]
    during, _ = race(engine, repo, offering(items[1]), offering(items[2]))
    assert before + during == ["the set", "the deal", "the flow"]


def test_other_keys_do_not_wait_even_with_a_prerequisite_in_common(engine, repo):
    alone(repo, offering(SET))
    first = offering(DEAL, SET, GateItem("parked", b"", needs=("x",)))
    assert race(engine, repo, first, offering(DEAL._replace(key="b", provides=()))) == (
        ["the deal", "the set", "b"],
        False,
    )


def test_an_item_cannot_overtake_one_of_its_key_that_is_being_parked(engine, repo):
    assert race(engine, repo, offering(DEAL), offering(GateItem(DEAL.key, b""))) == ([], True)


@pytest.mark.parametrize(("step", "passed"), [(1, ["gone"]), (-1, ["the deal", "gone"])])
def test_nothing_passes_after_the_withdrawal_of_what_it_needs(engine, repo, step, passed):
    alone(repo, offering(SET))
    both = [offering(GateItem("gone", b"", withdraws=("set",))), offering(DEAL)]
    assert race(engine, repo, *both[::step]) == (passed, True)


@pytest.mark.parametrize("step", [1, -1])
def test_a_discard_strands_no_item_that_is_joining_the_queue(engine, repo, step):
    def discard(store):
        held_messages.discard(store, [store.held.page(0, 1)[0].sequence], system_clock())
        return []

    alone(repo, offering(DEAL))
    passed, _ = race(engine, repo, *[discard, offering(GateItem(DEAL.key, b""))][::step])
    assert passed + [item.key for item in alone(repo, lambda store: Gate(store, system_clock).review())] == [DEAL.key]


def test_a_batch_reads_no_more_rows_for_others_being_parked(repo):
    def rows_read(store, batch):
        read = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
        before = store.connection.scalar(read)
        offering(*(GateItem(f"{batch}{n}", b"", needs=(batch,)) for n in range(20)))(store)
        assert len(Gate(store, system_clock).provide([batch])) == 20
        return store.connection.scalar(read) - before

    empty = alone(repo, lambda store: rows_read(store, "a"))
    alone(repo, offering(*(GateItem(f"parked {n}", b"", needs=(f"never {n}",)) for n in range(5_000))))
    assert 0 < alone(repo, lambda store: rows_read(store, "b")) <= empty
