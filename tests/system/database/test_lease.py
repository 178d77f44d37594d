import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from sqlalchemy import delete, func, select

from dfo_postgres import SqlPollState
from dfo_postgres.delivery.tables import leases
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.testing.contracts.stream import A, B, append, messages, waiting
from tools.services import PgBouncer, Postgres

TERM = 1.5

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


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def can_take(repo):
    with repo.lease() as lease:
        if lease:
            append(repo, lease, A)
        return lease is not None


def test_a_live_holder_keeps_the_lease_through_waits_and_long_transactions(url, connect):
    holder, rival = SqlPollState(connect(url), TERM), SqlPollState(connect(url), TERM)
    with holder.lease() as lease:
        time.sleep(TERM * 1.2)
        assert not can_take(rival)
        with holder.transaction(lease) as state:
            time.sleep(TERM * 1.2)
            state.outbox.append([A])
        assert not can_take(rival)
    assert can_take(rival)


def test_renewal_does_not_wait_for_the_holders_transaction(postgres_url, connect):
    engine = connect(postgres_url)
    holder = SqlPollState(engine, TERM)
    with holder.lease() as lease, holder.transaction(lease), engine.connect() as observer:
        first = observer.scalar(select(leases.c.expires_at))
        eventually(lambda: observer.scalar(select(leases.c.expires_at)) > first)


def test_takeover_waits_for_a_working_transaction(postgres_url, connect):
    engine = connect(postgres_url)
    holder = SqlPollState(engine)
    with holder.lease() as lease, ThreadPoolExecutor() as pool:
        with holder.transaction(lease) as state:
            with engine.begin() as connection:
                connection.execute(leases.update().values(expires_at=func.now()))
            takeover = pool.submit(can_take, SqlPollState(engine))
            assert not wait([takeover], timeout=0.5).done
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


def test_the_lease_is_renewed_again_after_a_restart(start_service, connect):
    postgres = start_service(Postgres())
    holder, observer = SqlPollState(connect(postgres.url), TERM), connect(postgres.url, ())

    def is_live():
        with observer.connect() as connection:
            return connection.scalar(select(leases.c.expires_at > func.now()))

    with holder.lease() as lease:
        postgres.kill()
        with pytest.raises(StorageError):
            append(holder, lease, A)
        time.sleep(TERM)
        postgres.start()
        eventually(is_live)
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
