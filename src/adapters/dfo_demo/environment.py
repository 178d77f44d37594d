"""Where a demo plays: a folder, a database and a destination that can do no harm to real ones."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from attrs import field, frozen
from filelock import FileLock, Timeout
from sqlalchemy import Engine, Table, delete, inspect, select

from dfo_postgres.consuming.tables import held, positions, versions
from dfo_postgres.delivery.outbox import SqlOutbox
from dfo_postgres.delivery.tables import alerts, bindings, outbox
from dfo_postgres.errors import describe
from dfo_postgres.session import READING
from dfo_postgres.transactions import transaction
from dfo_runner.settings import Settings
from dfo_runner.wiring import open_engine
from dfo_trade_engine.errors import DfoError, SettingsError

FOLDER = Path("dfo-demo")
TOPIC_PREFIX = "dfo-demo."

_DATABASE_FILES = ("state.sqlite", "state.sqlite-wal", "state.sqlite-shm")
_LIST_OF_FILES = ".made-by-dfo-demo"


@frozen(kw_only=True)
class DemoEnvironment:
    folder: Path
    kafka: str | None
    database: str | None = field(repr=False)
    prefix: str
    """Goes before each topic and transactional id."""

    def file(self, name: str) -> Path:
        """Return a path that the demo may write to, after removing what an earlier demo left there."""
        path, listing = self.folder / name, self.folder / _LIST_OF_FILES
        if not (listing.exists() and name in listing.read_text(encoding="utf-8").splitlines()):
            if path.exists() or path.is_symlink():
                raise SettingsError(f"{path} was not made by a demo. Move it, or run the demo in another folder.")
            with listing.open("a", encoding="utf-8") as lines:
                lines.write(f"{name}\n")
        path.unlink(missing_ok=True)
        return path

    def topic(self, name: str) -> str:
        """Return the demo's name for a topic, which holds no messages yet."""
        if not self.kafka:
            self.file(f"{self.prefix}{name}.jsonl")
        return self.prefix + name

    def settings(self, variables: Mapping[str, str]) -> Settings:
        """Return settings of the environment and these variables alone. The environment's may name production."""
        kafka = {
            "DFO_KAFKA_BOOTSTRAP_SERVERS": self.kafka or "",
            "DFO_KAFKA_TRANSACTIONAL_ID_PREFIX": self.prefix,
            "DFO_KAFKA_PARTITIONS": "3",
        }
        place = kafka if self.kafka else {"DFO_OUTPUT_DIR": str(self.folder)}
        database = self.database or f"sqlite:///{self.folder / _DATABASE_FILES[0]}"
        return Settings({**place, "DFO_DATABASE_URL": database, **variables})

    def whereabouts(self, topic: str) -> str:
        return f"{topic} in Kafka at {self.kafka}" if self.kafka else str(self.folder / f"{topic}.jsonl")


@contextmanager
def open_environment(kafka: str | None, database: str | None) -> Iterator[DemoEnvironment]:
    # A topic cannot be emptied, so on Kafka each run has new ones.
    prefix = f"{TOPIC_PREFIX}{secrets.token_hex(4)}." if kafka else TOPIC_PREFIX
    environment = DemoEnvironment(folder=FOLDER, kafka=kafka, database=database, prefix=prefix)
    if database:
        with open_engine(environment.settings({})) as engine:
            require_no_real_use(engine)
    try:
        FOLDER.mkdir(exist_ok=True)
        with FileLock(FOLDER / f"{_LIST_OF_FILES}.lock", timeout=0):
            for name in () if database else _DATABASE_FILES:
                environment.file(name)
            yield environment
    except Timeout:
        raise DfoError(f"Another demo is running in {FOLDER}.") from None
    except OSError as error:
        if error.filename is None:
            raise
        raise DfoError(f"The demo cannot write to {error.filename}: {error.strerror}.") from None


def forget(engine: Engine, stream: str, *own_tables: Table) -> None:
    """Clear what an earlier demo left in a context's own tables, and what its consumer had read."""
    with transaction(engine) as session:
        for table in own_tables:
            session.execute(delete(table))
        for table in (positions, versions, held, alerts):
            session.execute(delete(table).where(table.c.stream == stream))


def require_no_real_use(engine: Engine) -> None:
    """Refuse, changing nothing, a database in which any stream reads or writes a topic that is not a demo's."""
    with transaction(engine, READING) as session:
        with session.calling():
            tables = inspect(session.connection).get_table_names()
        if bindings.name not in tables:
            return
        written = set(session.values(select(bindings.c.topic)))
        # A consumer may have queued messages before it is bound.
        for stream in session.values(select(outbox.c.stream).distinct()):
            written.update(row.message.topic for row in SqlOutbox(session, stream).head(1))
        read = session.values(select(positions.c.topic).distinct()) if positions.name in tables else []
    for use, topics in (("publishes to", written), ("reads", read)):
        if real := sorted(topic for topic in topics if not topic.startswith(TOPIC_PREFIX)):
            raise SettingsError(f"{describe(engine)} is in real use: it {use} {real[0]}. Give the demo another.")
