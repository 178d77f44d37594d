"""What a handler can and cannot do in the database's transaction."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from attrs import evolve
from sqlalchemy import event, text

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.session import WRITING
from dfo_trade_engine.consuming import Consumer, Incoming, Record
from dfo_trade_engine.errors import InputError, SettingsError, StorageError
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.contracts.consumer import FIRST, NOW, OTHER, a_held, hold
from tests.system.database.locks import is_blocked
from tools.services import PgBouncer, Postgres

on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)
INSERT = text("INSERT INTO own VALUES (:name)")


@pytest.fixture
def repo(engine):
    with engine.begin() as connection:
        connection.execute(text("CREATE TABLE own (name text NOT NULL UNIQUE)"))
    return SqlConsumerState(engine, "risk")


def names(repo):
    with repo.reading() as state:
        return sorted(state.connection.scalars(text("SELECT name FROM own")))


def write_names(events, state):
    state.connection.execute(INSERT, [{"name": name} for name in events])


def consumer_of(repo, handle=write_names):
    def read(record):
        return Incoming(record.key.decode(), int(record.value), (record.key + record.value).decode())

    return Consumer(repo=repo, readers={"t": read}, handle=handle, clock=FakeClock(NOW))


def test_a_broken_constraint_makes_a_dead_letter_whose_reason_quotes_no_row(repo):
    with repo.work() as state:
        write_names(["secret1"], state)
    consumer_of(repo).consume([Record(FIRST, at, key, b"1") for at, key in enumerate([b"a", b"secret", b"c"])])
    [dead] = hold(repo)
    assert names(repo) == ["a1", "c1", "secret1"]
    assert dead.kind == "dead" and "unique" in dead.reason.lower() and "secret" not in dead.reason


def test_a_value_refused_by_the_kits_own_statement_is_the_messages_fault(repo):
    with pytest.raises(InputError):
        hold(repo, a_held("\ud800"))


def test_a_missing_table_is_an_outage_and_a_handlers_own_error_is_left_alone(repo):
    with pytest.raises(StorageError), repo.work() as state:
        state.connection.execute(text("SELECT * FROM absent"))
    with pytest.raises(ValueError, match="invalid literal"), repo.work():
        int("x")


@pytest.mark.parametrize("ending", ["commit", "rollback"])
def test_a_handler_cannot_end_the_transaction(repo, ending):
    def handle(events, state):
        write_names(events, state)
        getattr(state.connection, ending)()

    with pytest.raises(SettingsError, match="must not commit"):
        consumer_of(repo, handle).consume([Record(FIRST, 0, b"a", b"1")])
    assert not names(repo) and consumer_of(repo).positions([FIRST]) == {FIRST: 0}


def test_a_handler_can_use_a_savepoint(repo):
    with repo.work() as state:
        write_names(["a"], state)
        with suppress(Exception), state.connection.begin_nested():
            write_names(["b", "a"], state)
        write_names(["c"], state)
    assert names(repo) == ["a", "c"]


@on_postgres
def test_a_handler_reads_its_enums_as_text(repo):
    with repo.work() as state:
        state.connection.execute(text("CREATE TYPE side AS ENUM ('buy')"))
        assert state.connection.scalar(text("SELECT 'buy'::side")) == "buy"


@on_postgres
def test_an_old_version_that_races_a_newer_one_from_another_partition_loses(repo, engine):
    def handle(events, state):
        write_names(events, state)
        rivals.append(pool.submit(consumer_of(repo).consume, [Record(OTHER, 0, b"a", b"1")]))
        is_blocked(engine, rivals[0])

    rivals = []
    with ThreadPoolExecutor(1) as pool:
        consumer_of(repo, handle).consume([Record(FIRST, 0, b"a", b"2")])
        rivals[0].result()
    assert names(repo) == ["a2"]


@on_postgres
def test_a_deadlock_is_an_outage(repo):
    both_locked = threading.Barrier(2)

    def lock(first, second):
        with repo.work() as state:
            state.positions.lock([first])
            both_locked.wait(30)
            state.positions.lock([second])

    with ThreadPoolExecutor(2) as pool:
        outcomes = [pool.submit(lock, *order) for order in ((FIRST, OTHER), (OTHER, FIRST))]
    assert sum(isinstance(outcome.exception(), StorageError) for outcome in outcomes) == 1


@on_postgres
def test_a_handlers_statement_ends_though_the_server_enforces_no_deadline(engine):
    repo = SqlConsumerState(engine, "risk", terms=evolve(WRITING, statement_seconds=0.1))
    with pytest.raises(StorageError), repo.work() as state:  # noqa: PT012
        state.connection.execute(text("SET LOCAL statement_timeout = 0"))
        state.connection.execute(text("SELECT pg_sleep(20)"))


@on_postgres
def test_a_frozen_process_loses_its_locks_and_its_writes(repo, engine):
    def freeze(events, state):
        write_names(["frozen"], state)
        consumer_of(repo).consume([record])

    record, impatient = Record(FIRST, 0, b"a", b"1"), evolve(WRITING, idle_seconds=0.3)
    with pytest.raises(StorageError):
        consumer_of(SqlConsumerState(engine, "risk", terms=impatient), freeze).consume([record])
    assert names(repo) == ["a1"]


@on_postgres
@pytest.mark.parametrize("analysed", [False, True])
def test_queries_read_none_of_the_other_waiting_rows(repo, engine, analysed):
    hold(repo, a_held("dead"), a_held("due", kind="retrying", retry_at=NOW))
    with repo.work() as state:
        state.held.add([a_held(str(number), kind="waiting", waits_for=str(number)) for number in range(20_000)])
        if analysed:
            state.connection.execute(text("ANALYZE dfo_held"))
    touched = text("SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'dfo_held%'")
    with repo.reading() as state:
        before, held = state.connection.scalar(touched), state.held
        found = (held.of_keys(["7"]), held.waiting_for(["19999"], 9), held.due(NOW, 9), held.page(0, 9, "dead"))
        assert [*map(len, found), held.count("dead")] == [1] * 5
        assert 0 < state.connection.scalar(touched) - before < 50


def test_empty_arguments_cost_no_statement(repo):
    with repo.work() as state:
        statements = []
        event.listen(state.connection, "before_cursor_execute", lambda *call: statements.append(call[2]))
        for call in (state.positions.lock, state.versions.get, state.held.of_keys, state.held.get, state.held.remove):
            call([])
        assert not statements
        state.held.count("dead")
        assert statements


def test_it_works_behind_a_transaction_pooler(start_service):
    engine = create_database_engine(start_service(PgBouncer(start_service(Postgres()))).url)
    migrate(engine, ["consuming"])
    consumer = consumer_of(repo := SqlConsumerState(engine, "risk"))
    with repo.work() as state:
        state.connection.execute(text("CREATE TABLE own (name text)"))
    for number in range(9):
        consumer.consume([Record(FIRST, number, b"a", b"%d" % number), Record(OTHER, number, b"b", b"x")])
    assert (len(names(repo)), len(hold(repo))) == (9, 9)
    engine.dispose()
