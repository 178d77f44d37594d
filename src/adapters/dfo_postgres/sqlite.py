"""Transactions on SQLite."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from sqlite3 import LEGACY_TRANSACTION_CONTROL
from typing import Any

from sqlalchemy import Column, Select, Table, func, select
from sqlalchemy.dialects import sqlite

from dfo_postgres.columns import Moment
from dfo_postgres.session import Row, SqlSession
from dfo_trade_engine.errors import StorageError


class SqliteSession(SqlSession):
    has_one_writer = True

    @contextmanager
    def begin(self) -> Iterator[None]:
        reads = self.terms.access == "read"
        with self.calling():
            self.connection.begin()
            if self._driver.in_transaction:  # Begun by a hook on the host's engine, or by the driver.
                self._driver.execute("ROLLBACK")
        with (
            self._pragmas(busy_timeout=round(self.terms.lock_seconds * 1000), synchronous=2, query_only=int(reads)),
            self._driver_set_to(autocommit=LEGACY_TRANSACTION_CONTROL, isolation_level=None),
        ):
            with self.calling():
                self._driver.execute("BEGIN" if reads else "BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _pragmas(self, **wanted: int) -> Iterator[None]:
        found = {}
        try:
            with self.calling():
                for name, value in wanted.items():
                    found[name] = self._driver.execute(f"PRAGMA {name}").fetchone()[0]
                    self._driver.execute(f"PRAGMA {name} = {value}")
            yield
        finally:
            for name, value in found.items():
                with suppress(StorageError), self.calling():
                    self._driver.execute(f"PRAGMA {name} = {value}")

    def now(self) -> datetime:
        return datetime.now(UTC)

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def load(self, table: Table, rows: Iterable[Row]) -> None:
        dialect = self.connection.dialect
        if not (columns := list(zip(*rows, strict=True))):
            return
        for index, column in enumerate(table.columns):
            if isinstance(column.type, Moment):
                columns[index] = tuple(column.type.process_bind_param(moment, dialect) for moment in columns[index])
        with self.calling():
            self._driver.executemany(str(table.insert().compile(dialect=sqlite.dialect())), zip(*columns, strict=True))

    def evict_stalled(self, seconds: float) -> None:
        """SQLite cannot take a lock away from a process that still exists."""

    def _elements(self, json_array: str, column: Column[Any]) -> Select[Any]:
        return select(func.json_each(json_array).table_valued("value").c.value)
