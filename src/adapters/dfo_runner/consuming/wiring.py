"""Joins a handler to its database and topics. It leaves the process's logging and signals alone."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

lazy from sqlalchemy import Engine

from dfo_runner.consuming.monitoring import watch_consumer
from dfo_runner.consuming.service import ConsumerService
from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.monitor import Reading
from dfo_runner.settings import Settings
from dfo_runner.wiring import destination, migrate_context, open_engine, open_publisher, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming import Consumer, Retries
from dfo_trade_engine.consuming.ports import Source
from dfo_trade_engine.consuming.records import Reader
from dfo_trade_engine.delivery.duty import RelayDuty
from dfo_trade_engine.errors import SettingsError
lazy from dfo_files.source import FolderSource
lazy from dfo_kafka.source import KafkaSource
lazy from dfo_postgres import require_migrated
lazy from dfo_postgres.consuming import SqlConsumerState, SqlConsumerTransaction

CONTEXT = "consuming"
_LEASE_SECONDS = 20


def migrate(settings: Settings, *, outputs: Collection[str] = (), engine: Engine | None = None) -> list[str]:
    """Create or upgrade the kit's tables and any output topics, and return the topics created. Safe to repeat."""
    return migrate_context(settings, CONTEXT, outputs, engine)


@contextmanager
def open_consumer[E](
    settings: Settings,
    stream: str,
    readers: Mapping[str, Reader[E]],
    handle: Callable[[Sequence[E], Any], None],
    *,
    outputs: Collection[str] = (),
    parts: type[SqlConsumerTransaction] | None = None,
    contexts: Collection[str] = (CONTEXT,),
    engine: Engine | None = None,
    retries: Retries | None = None,
    clock: Clock = system_clock,
    command: str = "dfo",
    gauges: Callable[[], Iterable[Reading]] = tuple,
    monitored: bool = True,
) -> Iterator[ConsumerService]:
    """Yield a consumer of the topics in `readers`, for one thread at a time. Nothing connects until it runs.

    `stream` names both its stored state and its Kafka group. `outputs` are the topics that the handler's outbox
    writes to, `contexts` the migrations that it needs, and `command` what its operators type, for error messages.
    Running until stopped serves metrics, with any `gauges` of the context's own, unless `monitored` is off.
    """
    if not (stream and stream.isprintable() and readers):
        raise SettingsError("A consumer needs a stream name and at least one topic.")
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        repo = SqlConsumerState(database, stream, parts or SqlConsumerTransaction, lease_seconds=_LEASE_SECONDS)
        duty = None
        if outputs:
            duty = RelayDuty(repo, opened.enter_context(open_publisher(settings)), outputs, clock, command)
            opened.callback(duty.close)
        consumer = Consumer(repo=repo, readers=readers, handle=handle, clock=clock, retries=retries or Retries())
        watch = partial(watch_consumer, settings, database, stream, consumer, gauges)
        yield ConsumerService(
            consumer=consumer,
            monitoring=watch if monitored else lambda: nullcontext(Health(math.inf)),
            source=opened.enter_context(open_source(settings, readers, stream)),
            duty=duty,
            check=lambda: require_migrated(database, contexts),
        )


@contextmanager
def open_source(settings: Settings, topics: Collection[str], group: str) -> Iterator[Source]:
    place = destination(settings)
    if isinstance(place, Path):
        yield FolderSource(place, topics)
    else:
        with closing(KafkaSource(place, topics, group)) as source:
            yield source
