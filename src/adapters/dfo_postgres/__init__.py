"""Stored state in Postgres, or in SQLite on one machine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dfo_postgres.engine import create_database_engine
from dfo_postgres.migrate import CONTEXTS, migrate, require_migrated

if TYPE_CHECKING:
    from dfo_postgres.consuming import SqlConsumerState
    from dfo_postgres.feed.state import SqlPollState
    from dfo_postgres.support.books import SqlBooks

__all__ = [
    "CONTEXTS",
    "SqlBooks",
    "SqlConsumerState",
    "SqlPollState",
    "create_database_engine",
    "migrate",
    "require_migrated",
]

_HOMES = {"SqlBooks": "support.books", "SqlConsumerState": "consuming", "SqlPollState": "feed.state"}


def __getattr__(name: str) -> Any:
    """Import a context when it is first used, so that no command pays for the others'."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
