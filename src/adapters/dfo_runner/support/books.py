"""Support's tables. Reading them needs no setting but the database's."""

from collections.abc import Iterator
from contextlib import contextmanager

lazy from sqlalchemy import Engine

from dfo_runner.settings import Settings
from dfo_runner.wiring import migrate_context, open_engine
from dfo_trade_engine.support.ports import SupportStore
lazy from dfo_postgres import SqlSupportStore, require_migrated
lazy from dfo_postgres.session import READING, WRITING
lazy from dfo_postgres.transactions import transaction

CONTEXT = "support"


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade support's tables and those that it reads. It has no topic of its own."""
    return migrate_context(settings, CONTEXT, (), engine)


@contextmanager
def open_store(settings: Settings, *, writing: bool = False) -> Iterator[SupportStore]:
    """Yield one transaction, which the database keeps from writing unless asked."""
    with open_engine(settings) as engine:
        require_migrated(engine, [CONTEXT])
        with transaction(engine, WRITING if writing else READING) as session:
            yield SqlSupportStore(session)
