"""Builds the adapters that every context uses. Each is imported when asked for, so an unused extra may be absent."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

lazy from sqlalchemy import Engine

from dfo_kafka.settings import KafkaSettings
from dfo_runner.settings import Settings
from dfo_runner.settings.shared import DatabaseSettings, OutputSettings
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.topics import Topics
lazy from dfo_files.folder import FolderPublisher
lazy from dfo_files.source import FolderSource
lazy from dfo_kafka.cluster import create_topics
lazy from dfo_kafka.publisher import KafkaPublisher
lazy from dfo_kafka.source import KafkaSource
lazy from dfo_postgres import create_database_engine, migrate, require_migrated
lazy from dfo_trade_engine.consuming.ports import Source


def system_clock() -> datetime:
    return datetime.now(UTC)


@contextmanager
def open_engine(settings: Settings, own: Engine | None = None) -> Iterator[Engine]:
    """Yield the caller's own engine, which stays open, or else one for DFO_DATABASE_URL."""
    if own is not None:
        yield own
        return
    url = settings.section(DatabaseSettings).url
    try:
        engine = create_database_engine(url)
    except SettingsError as error:
        raise SettingsError(f"DFO_DATABASE_URL cannot be used. {error}") from None
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def open_migrated(settings: Settings, *contexts: str, engine: Engine | None = None) -> Iterator[Engine]:
    """Like `open_engine`, for a command that fails at once unless the contexts have this release's tables."""
    with open_engine(settings, engine) as database:
        require_migrated(database, contexts)
        yield database


def destination(settings: Settings) -> KafkaSettings | Path:
    folder = settings.section(OutputSettings).dir
    if bool(settings.value(KafkaSettings, "bootstrap_servers")) == bool(folder):
        raise SettingsError("Set exactly one of DFO_KAFKA_BOOTSTRAP_SERVERS and DFO_OUTPUT_DIR.")
    return folder or settings.section(KafkaSettings)


def open_publisher(settings: Settings) -> AbstractContextManager[EventPublisher]:
    """Give a publisher for one stream. It connects on first use."""
    place = destination(settings)
    return nullcontext(FolderPublisher(place)) if isinstance(place, Path) else closing(KafkaPublisher(place))


def open_source(settings: Settings, topics: Collection[str], group: str) -> AbstractContextManager[Source]:
    place = destination(settings)
    if isinstance(place, Path):
        return nullcontext(FolderSource(place, topics))
    return closing(KafkaSource(place, topics, group))


def migrate_context(
    settings: Settings, context: str, topics: Collection[str], engine: Engine | None = None
) -> list[str]:
    """Bring a context's tables up to date and create its missing topics. Return the names of those."""
    place = destination(settings)
    with open_engine(settings, engine) as database:
        migrate(database, [context])
    if isinstance(place, Path):
        return []
    return create_topics(place, topics, ordered=[settings.value(Topics, "quantum_outgoing")])
