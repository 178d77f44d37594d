"""An open transaction, and the few operations that each database does in its own way."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any, ClassVar, Literal

from attrs import frozen
from sqlalchemy import Column, ColumnElement, Connection, Executable, Select, Table, delete
from sqlalchemy.dialects import postgresql, sqlite

from dfo_postgres.errors import translated
from dfo_trade_engine.errors import StorageError

type Row = tuple[Any, ...]
"""A value for each column, in the order of the table or the query."""


@frozen(kw_only=True)
class Terms:
    """What a transaction may do, and for how long."""

    access: Literal["read", "write", "schema"] = "write"
    statement_seconds: float = 120
    lock_seconds: float = 30
    idle_seconds: float = 60
    """How long the caller may spend between two statements."""
    label: str = "dfo"
    """The transaction's `application_name`."""


READING = Terms(access="read", idle_seconds=600)
WRITING = Terms()


class SqlSession(ABC):
    """Every method fails with `StorageError`, after which the transaction can only roll back."""

    has_one_writer: ClassVar[bool]
    """Whether a writing transaction makes all others wait."""

    def __init__(self, connection: Connection, terms: Terms) -> None:
        self.connection = connection
        self.terms = terms
        self._driver: Any = connection.connection.driver_connection
        self._failed = False

    @abstractmethod
    def begin(self) -> AbstractContextManager[None]:
        """Begin on our terms. On exit, roll back what is uncommitted and leave the connection as it was found."""

    @abstractmethod
    def now(self) -> datetime:
        """Read the database's clock."""

    @abstractmethod
    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """Start an INSERT that can take an ON CONFLICT clause."""

    @abstractmethod
    def load(self, table: Table, rows: Iterable[Row]) -> None:
        """Insert new rows in bulk."""

    @abstractmethod
    def evict_stalled(self, seconds: float) -> None:
        """End other transactions with this one's label whose client has been silent for so long, if possible."""

    @abstractmethod
    def _elements(self, json_array: str, column: Column[Any]) -> Select[Any]:
        """Select the elements of a JSON array as values for the column."""

    def among(self, column: Column[Any], values: Iterable[object]) -> ColumnElement[bool]:
        """Match any number of values, sent as one parameter."""
        return column.in_(self._elements(json.dumps(list(values)), column))

    def look_up(self, column: Column[Any], values: Iterable[object]) -> ColumnElement[bool]:
        """Like `among`, for a column whose index must be used whatever the planner knows of the table."""
        return self.among(column, values)

    def find(self, query: Select[Any], column: Column[Any], values: Collection[object]) -> Sequence[Any]:
        """Return the query's rows that have one of the values in the column."""
        return self.rows(query.where(self.look_up(column, values))) if values else []

    def remove(self, column: Column[Any], values: Collection[object], *conditions: ColumnElement[bool]) -> None:
        """Delete the rows that have one of the values in the column, and meet the conditions."""
        if values:
            self.execute(delete(column.table).where(self.look_up(column, values), *conditions))

    def rewrite(self, table: Table, old_keys: Collection[object], rows: Iterable[Row]) -> None:
        """Delete the rows whose first column has one of the keys, and insert these. For a sole writer only."""
        self.remove(table.columns[0], old_keys)
        if rows:
            self.load(table, rows)

    def replace(self, table: Table, rows: Collection[Row], absent: set[Any] | None = None) -> None:
        """Insert rows or replace those with the same key, which is the first column. For a sole writer only.

        `absent` has keys that this transaction found no row for, which need no deleting. It is kept true.
        """
        if latest := {row[0]: row for row in rows}:
            self.rewrite(table, latest.keys() - (absent or ()), latest.values())
            if absent:
                absent -= latest.keys()

    def execute(self, statement: Executable) -> int:
        """Return the number of rows changed."""
        with self.calling():
            return self.connection.execute(statement).rowcount

    def rows(self, statement: Executable) -> Sequence[Any]:
        with self.calling():
            return self.connection.execute(statement).all()

    def values(self, statement: Executable) -> list[Any]:
        """Return the first column."""
        return [row[0] for row in self.rows(statement)]

    def value(self, statement: Executable) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        return next(iter(self.values(statement)), None)

    def page(self, query: Select[Any], key: Column[Any], after: object | None, limit: int) -> Sequence[Any]:
        return self.rows((query if after is None else query.where(key > after)).order_by(key).limit(limit))

    def commit(self) -> None:
        # Postgres would answer COMMIT with a silent rollback.
        if self._failed:
            raise StorageError("The transaction was rolled back, because one of its statements failed.")
        with self.calling():
            self._driver.commit()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Surround each use of the connection."""
        try:
            with translated(self.connection.engine):
                yield
        except StorageError:
            self._failed = True
            raise

    @contextmanager
    def _driver_set_to(self, **settings: object) -> Iterator[None]:
        found = {name: getattr(self._driver, name) for name in settings}
        for name, value in settings.items():
            setattr(self._driver, name, value)
        try:
            yield
        finally:
            try:
                with self.calling():
                    self._driver.rollback()
                    for name, value in found.items():
                        setattr(self._driver, name, value)
            except StorageError:
                self.connection.invalidate()


class SqlPart:
    """One part of a transaction, such as its ledger, whose tables serve the whole database."""

    def __init__(self, session: SqlSession) -> None:
        self._session = session


class SqlStreamPart:
    """One part of a transaction, such as its outbox, whose tables hold rows for each stream."""

    def __init__(self, session: SqlSession, stream: str) -> None:
        self._session = session
        self._stream = stream
