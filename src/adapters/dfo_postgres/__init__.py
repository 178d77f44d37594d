"""Stored state in Postgres, or in SQLite on one machine."""

from dfo_postgres.engine import create_database_engine
from dfo_postgres.migrate import CONTEXTS, migrate, require_migrated
lazy from dfo_postgres.consuming import SqlConsumerState
lazy from dfo_postgres.feed.state import SqlPollState
lazy from dfo_postgres.support.store import SqlSupportStore

__all__ = [
    "CONTEXTS",
    "SqlConsumerState",
    "SqlPollState",
    "SqlSupportStore",
    "create_database_engine",
    "migrate",
    "require_migrated",
]
