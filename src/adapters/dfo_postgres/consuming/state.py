"""A `ConsumerRepo` for any stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, overload

from attrs import evolve
from sqlalchemy import Connection, Engine, event
lazy from psycopg import Cursor

from dfo_postgres.consuming.blame import LockTimeoutError, blaming
from dfo_postgres.consuming.held import SqlHeld
from dfo_postgres.consuming.progress import SqlPositions, SqlVersions
from dfo_postgres.delivery.stream import SqlStream, SqlStreamTransaction
from dfo_postgres.session import WRITING, SqlSession, Terms
from dfo_postgres.transactions import transaction
from dfo_trade_engine.errors import SettingsError, StorageError


class SqlConsumerTransaction(SqlStreamTransaction):
    """To add parts, subclass it and build them on the session, as in `self.gate = SqlHeld(session, "gate")`."""

    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.positions = SqlPositions(session, stream)
        self.versions = SqlVersions(session, stream)
        self.held = SqlHeld(session, stream)

    @cached_property
    def connection(self) -> Connection:
        """For a handler's own tables. It is inside the transaction, so never commit it or roll it back."""
        connection = self._session.connection
        if connection.dialect.name == "postgresql":
            # Our binary results would give a handler bytes for its enums. The session puts the factory back.
            driver: Any = connection.connection.driver_connection
            driver.cursor_factory = Cursor
        return connection


class SqlConsumerState[T: SqlConsumerTransaction](SqlStream[T]):
    """Its transactions have the given parts. One that is silent for `terms.idle_seconds` loses its locks."""

    @overload
    def __init__(
        self: SqlConsumerState[SqlConsumerTransaction],
        engine: Engine,
        stream: str,
        *,
        lease_seconds: float = ...,
        terms: Terms = ...,
    ): ...
    @overload
    def __init__(
        self,
        engine: Engine,
        stream: str,
        parts: Callable[[SqlSession, str], T],
        *,
        lease_seconds: float = ...,
        terms: Terms = ...,
    ): ...
    def __init__(
        self,
        engine: Engine,
        stream: str,
        parts: Any = SqlConsumerTransaction,
        *,
        lease_seconds: float = 60,
        terms: Terms = WRITING,
    ) -> None:
        super().__init__(stream, parts, engine, lease_seconds)
        self._terms = evolve(terms, label=f"dfo work {stream}")

    @contextmanager
    def work(self) -> Iterator[T]:
        try:
            with blaming(self._engine), transaction(self._engine, self._terms) as session, _guarded(session):
                yield self._parts(session, self._stream)
        except LockTimeoutError:
            with suppress(StorageError), transaction(self._engine, self._terms) as session:
                session.evict_stalled(self._terms.idle_seconds)
            raise


@contextmanager
def _guarded(session: SqlSession) -> Iterator[None]:
    """Give a handler's statements our deadline, and stop it from parting its writes from the position."""
    statement = ExitStack()

    def begin_statement(*_: object) -> None:
        statement.close()
        statement.enter_context(session.calling())

    def refuse(connection: Connection) -> None:
        connection.invalidate()
        raise SettingsError("A handler must not commit or roll back. For a savepoint, use `begin_nested()`.")

    hooks: dict[str, Callable[..., None]] = {
        "before_cursor_execute": begin_statement,
        "after_cursor_execute": lambda *_: statement.close(),
        "commit": refuse,
        "rollback": refuse,
    }
    for name, hook in hooks.items():
        event.listen(session.connection, name, hook)
    try:
        yield
    finally:
        statement.close()
        for name, hook in hooks.items():
            event.remove(session.connection, name, hook)
