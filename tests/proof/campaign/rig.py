"""The servers that a campaign may kill, and a view of the leases and outboxes in one of their databases."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
from attrs import frozen

from tools.services import Kafka, PgBouncer, Postgres


@frozen(kw_only=True)
class Rig:
    kafka: Kafka
    postgres: Postgres
    pooler: PgBouncer

    @classmethod
    def started_by(cls, start):
        """`start` takes a server, returns it running, and sees to its end."""
        postgres = start(Postgres())
        return cls(postgres=postgres, pooler=start(PgBouncer(postgres)), kafka=start(Kafka()))

    def pooled(self, database_url):
        return urlsplit(self.pooler.url)._replace(path=urlsplit(database_url).path).geturl()


class Probe:
    """Looks into a database directly, past the pooler. It connects again after `close`."""

    def __init__(self, url):
        self._url = url
        self._connection = None

    def outbox_rows(self):
        return self._value("SELECT count(*) FROM dfo_outbox")

    def fence(self):
        """Return a number that changes whenever a lease is taken."""
        return self._value("SELECT sum(fence) FROM dfo_leases")

    @contextmanager
    def holding_up_removal(self):
        """Lock the outbox's rows, so that a relay stands still between the broker's commit and its own.

        Yield a function that says whether it has got there, or there was nothing to lock.
        """
        with psycopg.connect(self._url) as holder:
            locked = holder.execute("SELECT 1 FROM dfo_outbox FOR UPDATE").rowcount
            blocked = (
                f"SELECT count(*) FROM pg_stat_activity WHERE {holder.info.backend_pid} = ANY(pg_blocking_pids(pid))"
            )
            try:
                yield lambda: not locked or self._value(blocked)
            finally:
                holder.close()  # With no commit, since the server may be gone.

    def close(self):
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _value(self, query):
        if self._connection is None:
            self._connection = psycopg.connect(self._url, autocommit=True)
        return self._connection.execute(query).fetchone()[0]
