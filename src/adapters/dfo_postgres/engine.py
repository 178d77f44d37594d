"""Builds an engine from a URL, for a caller that has none of its own."""

import sqlite3
import time
from importlib.util import find_spec

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from dfo_trade_engine.errors import SettingsError

CONNECT_SECONDS = 10

_BAD_URL = (
    "The database URL must look like postgresql://user:password@host:5432/name or sqlite:///path/to/file.db, "
    "with any @, / or ? in the password written as %40, %2F or %3F."
)


def create_database_engine(url: str) -> Engine:
    """Return an engine that has not connected yet. Options in a Postgres URL, such as `sslmode`, go to libpq."""
    try:
        parsed = make_url(url.strip())
        if parsed.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
            return _postgres(parsed)
        if parsed.drivername in ("sqlite", "sqlite+pysqlite"):
            return _sqlite(parsed)
    except ArgumentError, ValueError:
        raise SettingsError(_BAD_URL) from None  # The cause may quote the password.
    raise SettingsError(_BAD_URL)


def _postgres(url: URL) -> Engine:
    # An unescaped @ spills the rest of the password into the parts that errors show.
    if "@" in f"{url.host}{url.database}{list(url.query)}" or (url.host is None and url.password is not None):
        raise SettingsError(_BAD_URL)
    if find_spec("psycopg") is None:
        raise SettingsError("Postgres needs a driver. Install the package again with its extra [postgres].")
    options = {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8", **url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg", query=options),
        connect_args={"prepare_threshold": None},
        use_native_hstore=False,
        hide_parameters=True,
    )


def _sqlite(url: URL) -> Engine:
    if not url.database or url.database == ":memory:":
        raise SettingsError("A SQLite database must be a file, as in sqlite:///path/to/file.db.")
    engine = create_engine(url, hide_parameters=True)
    event.listen(engine, "connect", _use_write_ahead_log)
    return engine


def _use_write_ahead_log(connection: sqlite3.Connection, _: object) -> None:
    """Let readers and the writer work side by side. SQLite does not wait if two connections switch at once."""
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
