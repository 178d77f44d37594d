"""Opens transactions on any engine, however its owner has set it up, and leaves it as it was."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Engine

from dfo_postgres.errors import DisconnectedError, translated
from dfo_postgres.session import WRITING, SqlSession, Terms
from dfo_postgres.sqlite import SqliteSession
from dfo_trade_engine.errors import SettingsError
lazy from dfo_postgres.postgres import PostgresSession  # psycopg is optional, and slow to import.


@contextmanager
def transaction(engine: Engine, terms: Terms = WRITING) -> Iterator[SqlSession]:
    """Commit all of the block's writes or none."""
    with ExitStack() as stack:
        try:
            session = stack.enter_context(_begun(engine, terms))
        except DisconnectedError:
            # The pool's connections date from before a restart. It has now dropped them all.
            session = stack.enter_context(_begun(engine, terms))
        yield session
        session.commit()


@contextmanager
def _begun(engine: Engine, terms: Terms) -> Iterator[SqlSession]:
    kind = _session_kind(engine)
    with translated(engine):
        connection = engine.connect()
    try:
        session = kind(connection, terms)
        with session.begin():
            yield session
    finally:
        with translated(engine):
            connection.close()


def _session_kind(engine: Engine) -> type[SqlSession]:
    if engine.driver == "pysqlite":
        return SqliteSession
    if engine.driver == "psycopg":
        return PostgresSession
    raise SettingsError(f"The engine must be for postgresql+psycopg or sqlite, not {engine.name}+{engine.driver}.")
