"""Transactions on Postgres. Nothing outlives one, so a pooler may give each to another server connection."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import tuple_row
from sqlalchemy import JSON, Column, ColumnElement, Connection, Select, Table, any_, cast, func, literal, select, text
from sqlalchemy.dialects import postgresql

from dfo_postgres.columns import Moment
from dfo_postgres.errors import DisconnectedError, describe
from dfo_postgres.session import Row, SqlSession, Terms
from dfo_postgres.watchdog import Watchdog
from dfo_trade_engine.errors import StorageError

_GRACE_SECONDS = 2
"""How long after a statement's time-out we still wait for the server to report it."""

_BEGIN = {
    "read": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "write": "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE",
    "schema": "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE",
}
# A backfill outgrows the statistics within seconds, so plans must not depend on them.
_PREFER_INDEXES = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}
_DURABLE = "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"

# No time-out of the server's ends a transaction whose client froze while sending a COPY or receiving rows.
_EVICT = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND pid <> pg_backend_pid()
      AND application_name = current_setting('application_name') AND xact_start IS NOT NULL
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


class _BinaryCursor(psycopg.Cursor[Any]):
    """Receives bytes as they are instead of in hexadecimal, and times whatever the session's `DateStyle`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.format = psycopg.pq.Format.BINARY


class PostgresSession(SqlSession):
    has_one_writer = False

    def __init__(self, connection: Connection, terms: Terms) -> None:
        super().__init__(connection, terms)
        self._watchdog = Watchdog(terms.statement_seconds + _GRACE_SECONDS)

    @contextmanager
    def begin(self) -> Iterator[None]:
        with self._watchdog.watching(self._driver.fileno()):
            with self.calling():
                self._driver.rollback()
            # With autocommit the driver sends no BEGIN of its own, so ours and its settings take one round trip.
            with self._driver_set_to(
                autocommit=True, prepare_threshold=None, row_factory=tuple_row, cursor_factory=psycopg.Cursor
            ):
                with self.calling():
                    self.connection.exec_driver_sql(self._opening(), execution_options={"no_parameters": True}).close()
                if self.terms.access != "schema":
                    self._driver.cursor_factory = _BinaryCursor
                yield

    def _opening(self) -> str:
        terms = self.terms
        settings = {
            "statement_timeout": f"{terms.statement_seconds * 1000:.0f}",
            "lock_timeout": f"{terms.lock_seconds * 1000:.0f}",
            "idle_in_transaction_session_timeout": f"{terms.idle_seconds * 1000:.0f}",
            "application_name": terms.label,
            **({} if terms.access == "schema" else _PREFER_INDEXES),
        }
        local = [f"SET LOCAL {name} = {sql.quote(value)}" for name, value in settings.items()]
        return "; ".join([_BEGIN[terms.access], *local, _DURABLE])

    @contextmanager
    def calling(self) -> Iterator[None]:
        try:
            with self._watchdog.call(), super().calling():
                yield
        except StorageError:
            if self._watchdog.has_fired:
                raise DisconnectedError(f"{describe(self.connection.engine)} stopped answering.") from None
            raise

    def now(self) -> datetime:
        now: datetime = self.value(select(func.clock_timestamp(type_=Moment())))
        return now

    def insert(self, table: Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def load(self, table: Table, rows: Iterable[Row]) -> None:
        dialect = self.connection.dialect
        names = ", ".join(dialect.identifier_preparer.format_column(column) for column in table.columns)
        types = [column.type.compile(dialect).partition(" COLLATE")[0].lower() for column in table.columns]
        with (
            self.calling(),
            self._driver.cursor() as cursor,
            cursor.copy(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy,
        ):
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)

    def evict_stalled(self, seconds: float) -> None:
        self.rows(_EVICT.bindparams(seconds=float(seconds)))

    def look_up(self, column: Column[Any], values: Iterable[object]) -> ColumnElement[bool]:
        elements = self._elements(json.dumps(list(values)), column)
        return column == any_(func.array(elements.scalar_subquery()))

    def _elements(self, json_array: str, column: Column[Any]) -> Select[Any]:
        return select(cast(func.json_array_elements_text(cast(literal(json_array), JSON)), column.type))
