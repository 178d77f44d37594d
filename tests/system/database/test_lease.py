import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, event, select

from dfo_postgres import SqlPollState
from dfo_postgres.delivery.lease import SqlLease
from dfo_postgres.delivery.tables import leases
from dfo_postgres.transactions import transaction
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.testing.contracts.stream import A, B, append, messages, waiting
from tests.waiting import eventually
from tools.services import PgBouncer, Postgres

TERM = 1.5
EXPIRE = leases.update().values(expires_at=datetime(2020, 1, 1, tzinfo=UTC))

FREEZING_HOLDER = """
import os, signal, sys
from dfo_postgres import SqlPollState, create_database_engine
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.errors import DfoError

url, term, where = sys.argv[1:]

def freeze(here):
    if here == where:
        print("frozen", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)

class Stale(list):
    def __getitem__(self, part):
        freeze("in-a-copy")
        return super().__getitem__(part)

repo = SqlPollState(create_database_engine(url), float(term))
with repo.lease() as lease:
    try:
        freeze("between-transactions")
        with repo.transaction(lease) as state:
            state.outbox.append(Stale([Message("topic", "stale", b"{}")]))
            freeze("in-a-transaction")
    except DfoError:
        print("refused")
"""


def expire(engine):
    with transaction(engine) as session:
        session.execute(EXPIRE)


def times(engine):
    """Return the database's time, and when the lease expires."""
    with transaction(engine) as session:
        return session.now(), *session.values(select(leases.c.expires_at))


def is_live(engine):
    now, expiry = times(engine)
    return expiry > now


def can_take(repo):
    with repo.lease() as lease:
        if lease:
            append(repo, lease, A)
        return lease is not None


def test_an_idle_holder_keeps_renewing_its_lease(url, connect):
    engine, rival = connect(url), SqlPollState(connect(url), TERM)
    with SqlPollState(connect(url), TERM).lease():
        for _ in range(2):
            expire(engine)
            eventually(lambda: is_live(engine))
        assert not can_take(rival)
    assert can_take(rival)


def test_a_sqlite_transaction_that_outlasts_the_term_leaves_the_lease_held(tmp_path, connect):
    """SQLite has one writer, so nothing else can renew the lease meanwhile."""
    holder, rival = (SqlLease(connect(f"sqlite:///{tmp_path}/state.db"), "one", 3600) for _ in range(2))
    with holder.hold() as lease:
        with holder.fenced(lease) as session:
            session.execute(EXPIRE)
        with rival.hold() as taken:
            assert taken is None


def test_a_postgres_transaction_may_outlast_the_term_while_the_lease_is_renewed(postgres_url, connect):
    engine = connect(postgres_url)
    holder, rival = SqlPollState(engine, TERM), SqlPollState(engine, TERM)
    with holder.lease() as lease:
        with holder.transaction(lease) as state:
            began, _ = times(engine)
            eventually(lambda: (times(engine)[0] - began).total_seconds() > TERM and is_live(engine))
            state.outbox.append([A])
        assert not can_take(rival)


def test_takeover_waits_for_a_working_transaction(postgres_url, connect):
    engine, rivals_engine, visits = connect(postgres_url), connect(postgres_url), []
    event.listen(rivals_engine, "checkout", lambda *_: visits.append(1))
    holder = SqlPollState(engine)
    with holder.lease() as lease, ThreadPoolExecutor() as pool:
        with holder.transaction(lease) as state:
            expire(engine)
            takeover = pool.submit(can_take, SqlPollState(rivals_engine))
            # A takeover that succeeds needs fewer visits to the database than this.
            eventually(lambda: takeover.done() or len(visits) >= 10)
            assert not takeover.done()
            state.outbox.append([B])
        assert takeover.result()
    with holder.lease() as lease:
        assert messages(waiting(holder, lease)) == [B, A]


def freeze_a_holder_and_take_over(url, where, connect):
    successor = SqlPollState(connect(url), TERM)
    command = [sys.executable, "-c", FREEZING_HOLDER, url, str(TERM), where]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as holder:
        try:
            assert holder.stdout.readline() == "frozen\n"
            eventually(lambda: can_take(successor))
            holder.send_signal(signal.SIGCONT)
            assert holder.communicate(timeout=30)[0] == "refused\n"
        finally:
            holder.kill()
    with successor.lease() as lease:
        assert messages(waiting(successor, lease)) == [A]


@pytest.mark.parametrize("where", ["between-transactions", "in-a-transaction", "in-a-copy"])
def test_a_frozen_holder_is_succeeded_and_then_writes_nothing(postgres_url, connect, where):
    freeze_a_holder_and_take_over(postgres_url, where, connect)


def test_a_frozen_holder_is_succeeded_behind_a_pooler(start_service, connect):
    freeze_a_holder_and_take_over(start_service(PgBouncer(start_service(Postgres()))).url, "in-a-copy", connect)


def test_the_lease_is_renewed_again_after_a_restart(start_service, connect, caplog):
    postgres = start_service(Postgres())
    holder, observer = SqlPollState(connect(postgres.url), TERM), connect(postgres.url, ())
    with holder.lease() as lease:
        postgres.kill()
        with pytest.raises(StorageError):
            append(holder, lease, A)
        eventually(lambda: "was not renewed" in caplog.text)
        postgres.start()
        expire(observer)
        eventually(lambda: is_live(observer))
        append(holder, lease, A)
        postgres.restart()
        assert messages(waiting(holder, lease)) == [A]


def test_a_database_that_lost_its_lease_row_repeats_no_fence(url, connect):
    engine = connect(url)
    repo = SqlPollState(engine)
    with repo.lease() as before, engine.begin() as connection:
        connection.execute(delete(leases))
    with repo.lease() as after:
        assert after.fence > before.fence
