"""Creates and upgrades tables, with one Alembic branch for each context."""

from collections.abc import Collection, Iterable
from pathlib import Path
from threading import Lock

from sqlalchemy import Engine, column, func, inspect, select, table
lazy from alembic import command
lazy from alembic.config import Config

from dfo_postgres.errors import describe
from dfo_postgres.session import READING, SqlSession, Terms
from dfo_postgres.transactions import transaction
from dfo_trade_engine.errors import SettingsError, StorageError

VERSION_TABLE = "dfo_alembic_version"

REVISIONS: dict[str, tuple[str, ...]] = {
    "delivery_0001": (),
    "feed_0001": ("delivery_0001",),
    "consuming_0001": ("delivery_0001",),
    "consuming_0002": ("consuming_0001",),
    "consuming_0003": ("consuming_0002",),
    "treasury_0001": ("consuming_0003",),
    "treasury_0002": ("treasury_0001",),
    "treasury_0003": ("treasury_0002",),
    "regulatory_0001": ("consuming_0001",),
    "support_0001": ("consuming_0001", "feed_0001"),
}
"""Each script, named `<context>_<number>`, and those it directly needs. It spares start-up the import of Alembic."""


def _context(revision: str) -> str:
    return revision.rpartition("_")[0]


CONTEXTS = tuple(dict.fromkeys(map(_context, REVISIONS)))

_MIGRATING = Terms(access="schema", statement_seconds=3600, lock_seconds=300)
_ADVISORY_LOCK = int.from_bytes(b"dfo_ddl")
_one_alembic_at_a_time = Lock()
"""Alembic keeps the running migration in module globals."""


def migrate(engine: Engine, contexts: Collection[str]) -> None:
    """Bring the contexts, and those they need, up to date in one transaction. Safe to repeat, even in parallel."""
    with _one_alembic_at_a_time, transaction(engine, _MIGRATING) as session:
        if not session.has_one_writer:
            session.rows(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        config = alembic_config()
        config.attributes["connection"] = session.connection
        for revision in _missing(session, contexts):
            with session.calling():
                command.upgrade(config, revision)


def require_migrated(engine: Engine, contexts: Collection[str]) -> None:
    """Raise `StorageError` unless the contexts' tables are the ones that this release expects."""
    with transaction(engine, READING) as session:
        if _missing(session, contexts):
            command = "dfo migrate" if set(contexts) <= {"delivery", "feed"} else f"dfo migrate {' '.join(contexts)}"
            raise StorageError(f"{describe(engine)} lacks this release's tables: run `{command}`.")


def alembic_config() -> Config:
    package = Path(__file__).parent
    # A wheel has the scripts inside the package, and a checkout has them at its root.
    scripts = package / "migrations" if (package / "migrations").is_dir() else package.parents[2] / "migrations"
    location = str(scripts).replace("%", "%%")
    config = Config()
    config.set_main_option("script_location", location)
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", "\n".join(f"{location}/{context}" for context in CONTEXTS))
    return config


def _missing(session: SqlSession, contexts: Collection[str]) -> list[str]:
    if unknown := sorted(set(contexts) - set(CONTEXTS)):
        raise SettingsError(f"There is no context {unknown[0]!r}. Choose from: {', '.join(CONTEXTS)}.")
    wanted = _with_needs(revision for revision in REVISIONS if _context(revision) in contexts)
    stored = _stored(session)
    missing = wanted - _with_needs(stored)
    in_use = set(map(_context, wanted))
    for revision in stored:
        if revision not in REVISIONS and (missing or _context(revision) in in_use):
            raise StorageError(
                f"{describe(session.connection.engine)} is newer than this release: it is at {revision}. "
                "Upgrade dfo-trade-engine."
            )
    return [revision for revision in REVISIONS if revision in missing]


def _stored(session: SqlSession) -> list[str]:
    with session.calling():
        exists = inspect(session.connection).has_table(VERSION_TABLE)
    return session.values(select(table(VERSION_TABLE, column("version_num")))) if exists else []


def _with_needs(revisions: Iterable[str]) -> set[str]:
    return {each for revision in revisions for each in (revision, *_with_needs(REVISIONS.get(revision, ())))}
