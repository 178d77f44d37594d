import os
import signal
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC

import pytest
from sqlalchemy import create_engine, event, func, make_url, select

from dfo_postgres import SqlPollState, create_database_engine
from dfo_postgres.delivery.outbox import SqlOutbox
from dfo_postgres.delivery.stream import SqlStream, SqlStreamTransaction
from dfo_postgres.session import Terms
from dfo_postgres.transactions import transaction
from dfo_trade_engine.errors import SettingsError, StorageError
from dfo_trade_engine.testing.contracts.state import NOW, entry, fill, filled
from dfo_trade_engine.testing.contracts.stream import A, B, messages, remove, waiting
from tests.system.database.locks import is_blocked
from tools.services import PgBouncer, Postgres, free_port

SECRET = "hunter2"


def one_safe_line(caught):
    return "\n" not in str(caught.value) and SECRET not in "".join(traceback.format_exception(caught.value))


def rolls_back_and_commits(repo):
    with repo.lease() as lease:
        with suppress(KeyError), repo.transaction(lease) as state:
            fill(state)
            raise KeyError
        with repo.transaction(lease) as state:
            assert not any(filled(state))
            fill(state)
    for _ in range(7):  # The driver prepares a statement that it has run five times.
        with repo.reading() as state:
            assert all(filled(state))
            [stored] = state.ledger.page(None, 1)
            assert stored.event_time == NOW and stored.event_time.tzinfo is UTC


@pytest.mark.parametrize(
    "url",
    [
        f"{SECRET}",
        f"mysql://user:{SECRET}@localhost/db",
        f"postgresql://user:{SECRET}/db",
        f"postgresql://user:a@{SECRET}@localhost/db",
        f"postgresql://user:a@b/{SECRET}@localhost/db",
        "sqlite://",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(SettingsError) as caught:
        create_database_engine(url)
    assert one_safe_line(caught)


def test_a_dead_server_is_one_line(connect):
    with pytest.raises(StorageError, match="refused") as caught:
        connect(f"postgres://user:{SECRET}@127.0.0.1:{free_port()}/db")
    assert one_safe_line(caught)


def test_a_wrong_password_is_one_line(start_service, connect):
    postgres = start_service(Postgres())
    (postgres.folder / "data/pg_hba.conf").write_text(
        "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
    )
    postgres.restart()
    with pytest.raises(StorageError, match="password authentication failed") as caught:
        connect(f"postgres://feed:{SECRET}@127.0.0.1:{postgres.port}/postgres")
    assert one_safe_line(caught)


def test_a_server_that_stops_answering_is_given_up_on(start_service, connect):
    engine = connect(start_service(Postgres()).url, ())
    backends = []
    try:
        with (  # noqa: PT012
            pytest.raises(StorageError, match="stopped answering"),
            transaction(engine, Terms(statement_seconds=1)) as session,
        ):
            backends += session.values(select(func.pg_backend_pid()))
            os.kill(backends[0], signal.SIGSTOP)
            session.now()
    finally:
        for backend in backends:
            os.kill(backend, signal.SIGCONT)


def test_a_slow_statement_is_cancelled(postgres_url, connect):
    with (
        pytest.raises(StorageError, match="statement timeout"),
        transaction(connect(postgres_url, ()), Terms(statement_seconds=0.2)) as session,
    ):
        session.rows(select(func.pg_sleep(30)))


def test_a_refused_row_is_not_shown_and_spoils_the_transaction(url, connect):
    repo = SqlPollState(connect(url))
    with repo.lease() as lease:
        with pytest.raises(StorageError, match="rolled back"), repo.transaction(lease) as state:  # noqa: PT012
            fill(state)
            with pytest.raises(StorageError, match=r"(?i)null") as caught:
                state.ledger.save([entry(SECRET, 1, status=None)])
        assert one_safe_line(caught)
        assert not waiting(repo, lease)


def test_missing_tables_say_what_to_run(url, connect):
    with pytest.raises(StorageError, match="Run `dfo migrate`"), SqlPollState(connect(url, ())).lease():
        pass


@pytest.mark.parametrize("isolation_level", ["AUTOCOMMIT", "SERIALIZABLE"])
def test_a_hosts_postgres_engine_works_and_is_left_as_it_was(postgres_url, connect, isolation_level):
    engine = connect(
        make_url(postgres_url).set(drivername="postgresql+psycopg"),
        create=create_engine,
        isolation_level=isolation_level,
        connect_args={"options": "-c TimeZone=America/Los_Angeles -c DateStyle=German"},
    )
    rolls_back_and_commits(SqlPollState(engine))
    with engine.connect() as connection:
        driver = connection.connection.driver_connection
        assert (driver.autocommit, driver.prepare_threshold) == (isolation_level == "AUTOCOMMIT", 5)
        assert connection.exec_driver_sql("SHOW statement_timeout").scalar() == "0"
        assert connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar() == 0


@pytest.mark.parametrize("begins_itself", [False, True])
def test_a_hosts_sqlite_engine_works_and_is_left_as_it_was(tmp_path, connect, begins_itself):
    engine = connect(f"sqlite:///{tmp_path}/host.db", create=create_engine, isolation_level="AUTOCOMMIT")
    if begins_itself:
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    rolls_back_and_commits(SqlPollState(engine))
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA query_only").scalar() == 0


def test_a_pooler_in_transaction_mode_works(start_service, connect):
    pooler = start_service(PgBouncer(start_service(Postgres())))
    engine = connect(pooler.url.replace("postgresql:", "postgresql+psycopg:"), create=create_engine)
    with transaction(engine), transaction(engine), transaction(engine):
        pass  # The pooler now has three server connections to take in turn.
    rolls_back_and_commits(SqlPollState(engine))
    repo = SqlPollState(connect(pooler.url))
    with repo.lease() as lease:
        assert messages(waiting(repo, lease)) == [A]


def test_streams_share_nothing_and_anyone_may_append(url, connect):
    engine = connect(url, ["delivery"])
    one, two = (SqlStream(name, SqlStreamTransaction, engine) for name in ("one", "two"))
    with transaction(engine) as session:
        SqlOutbox(session, "one").append([A])
        SqlOutbox(session, "two").append([B])
    with one.lease() as first, two.lease() as second:
        remove(one, first, *waiting(one, first))
        assert (waiting(one, first), messages(waiting(two, second))) == ([], [B])


def test_a_slow_appender_is_neither_overtaken_nor_skipped(postgres_url, connect):
    engine = connect(postgres_url, ["delivery"])
    repo = SqlStream("one", SqlStreamTransaction, engine)

    def append(message):
        with transaction(engine) as session:
            SqlOutbox(session, "one").append([message])

    append(B)
    with repo.lease() as lease, ThreadPoolExecutor() as pool:
        with transaction(engine) as slow:
            SqlOutbox(slow, "one").append([A])
            assert is_blocked(engine, pool.submit(append, B))
            remove(repo, lease, *waiting(repo, lease))
        pool.shutdown()
        assert messages(waiting(repo, lease)) == [A, B]
