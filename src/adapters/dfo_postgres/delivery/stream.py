"""A `StreamRepo` for any stream."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Engine

from dfo_postgres.delivery.alerts import SqlAlerts
from dfo_postgres.delivery.lease import SqlLease
from dfo_postgres.delivery.outbox import SqlOutbox
from dfo_postgres.session import READING, SqlSession, SqlStreamPart
from dfo_postgres.transactions import transaction
from dfo_trade_engine.delivery.messages import Lease


class SqlStreamTransaction(SqlStreamPart):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.outbox = SqlOutbox(session, stream)
        self.alerts = SqlAlerts(session, stream)


class SqlStream[T]:
    """Its transactions have the given parts, such as `SqlStreamTransaction`."""

    def __init__(
        self, stream: str, parts: Callable[[SqlSession, str], T], engine: Engine, lease_seconds: float = 60
    ) -> None:
        self._stream = stream
        self._parts = parts
        self._engine = engine
        self._lease = SqlLease(engine, stream, lease_seconds)

    def lease(self) -> AbstractContextManager[Lease | None]:
        return self._lease.hold()

    @contextmanager
    def transaction(self, lease: Lease) -> Iterator[T]:
        with self._lease.fenced(lease) as session:
            yield self._parts(session, self._stream)

    @contextmanager
    def reading(self) -> Iterator[T]:
        with transaction(self._engine, READING) as session:
            yield self._parts(session, self._stream)
