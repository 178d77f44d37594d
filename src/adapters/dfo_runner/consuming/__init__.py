"""Joins a handler to its database and topics. It imports no command-line library, and leaves logging alone."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from typing import Any

from attrs import evolve
lazy from sqlalchemy import Engine

from dfo_runner.monitoring.monitor import Reading
from dfo_runner.monitoring.readings import consumer_readings
from dfo_runner.runtime.service import Service
from dfo_runner.runtime.tasks import Task, Turn
from dfo_runner.settings import Settings
from dfo_runner.wiring import migrate_context, open_engine, open_migrated, open_publisher, open_source, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming import Consumer, Retries, follow
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.loop import TimedWork
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.consuming.records import Reader
from dfo_trade_engine.delivery.duty import RelayDuty
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.stages import OrderedMap, in_turn
lazy from dfo_postgres import require_migrated
lazy from dfo_postgres.consuming import SqlConsumerState, SqlConsumerTransaction

CONTEXT = "consuming"
_LEASE_SECONDS = 20


def migrate(settings: Settings, *, outputs: Collection[str] = (), engine: Engine | None = None) -> list[str]:
    """Create or upgrade the kit's tables and any output topics, and return the topics created. Safe to repeat."""
    return migrate_context(settings, CONTEXT, outputs, engine)


@contextmanager
def open_consumer[E, T: SqlConsumerTransaction = SqlConsumerTransaction](
    settings: Settings,
    stream: str,
    readers: Mapping[str, Reader[E]],
    handle: Callable[[Sequence[E], T], None],
    *,
    outputs: Collection[str] = (),
    parts: type[T] | None = None,
    contexts: Collection[str] = (CONTEXT,),
    engine: Engine | None = None,
    retries: Retries | None = None,
    clock: Clock = system_clock,
    command: str = "dfo",
    gauges: Callable[[], Iterable[Reading]] = tuple,
    monitored: bool = True,
    checks: Iterable[Callable[[ConsumerRepo[T]], object]] = (),
    timed: TimedWork[T] | None = None,
    reading_stage: OrderedMap = in_turn,
) -> Iterator[Service[Tally]]:
    """Yield a consumer of the topics in `readers`, for one thread at a time. Nothing connects until it runs.

    `stream` names both its stored state and its Kafka group. `outputs` are the topics that the handler's outbox
    writes to, `contexts` the migrations that it needs, and `command` what its operators type, for error messages.
    Running until stopped serves metrics, with any `gauges` of the context's own, unless `monitored` is off.
    Nothing is consumed while one of the `checks` raises. `timed` and `reading_stage` are as for `follow`.
    """
    if not (stream and stream.isprintable() and readers):
        raise SettingsError("A consumer needs a stream name and at least one topic.")
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        kind: Any = parts or SqlConsumerTransaction
        repo: ConsumerRepo[T] = SqlConsumerState(database, stream, kind, lease_seconds=_LEASE_SECONDS)
        consumer = Consumer(repo=repo, readers=readers, handle=handle, clock=clock, retries=retries or Retries())
        source = opened.enter_context(open_source(settings, readers, stream))
        duty = None
        if outputs:
            duty = RelayDuty(repo, opened.enter_context(open_publisher(settings)), outputs, clock, command)
            opened.callback(duty.close)

        def consume(turn: Turn) -> None:
            if duty and not turn.once:
                duty.require_in_step()
            source.rewind()  # A restore may have moved the positions back since the last turn.
            follow(
                consumer,
                source,
                once=turn.once,
                should_stop=turn.should_stop,
                after_batch=turn.piece_done,
                timed=timed,
                reading_stage=reading_stage,
            )

        service = Service(
            name=stream,
            main=Task(turn=consume, interval_seconds=0),
            result=lambda: consumer.tally,
            checks=[partial(require_migrated, database, contexts), *(partial(check, repo) for check in checks)],
            gauges={"messages": partial(consumer_readings, stream, consumer.tally), "own": gauges},
            settings=settings,
            monitored=monitored,
            engine=database,
        )
        yield _relaying(service, duty) if duty else service


def _relaying(service: Service[Tally], duty: RelayDuty) -> Service[Tally]:
    def relay(turn: Turn) -> None:
        def after_each_run() -> bool:
            turn.piece_done()
            return turn.should_stop()

        duty.turn(after_each_run)

    task = Task(turn=relay, interval_seconds=1, wake_when=lambda: True, let_go=duty.close)
    return evolve(service, tasks=[task], finish=lambda stop: duty.see_through(stop.wait))


@contextmanager
def open_recovery[T: SqlConsumerTransaction](
    settings: Settings,
    stream: str,
    parts: type[T],
    outputs: Collection[str],
    *,
    contexts: Collection[str],
    command: str,
    stop: Event,
) -> Iterator[Recovery[T]]:
    """Hold a consumer's lease, which any of its processes that is running would have."""
    with open_migrated(settings, *contexts) as engine, open_publisher(settings) as publisher:
        repo = SqlConsumerState(engine, stream, parts)
        with require_lease(repo, f"Another process holds the lease. Stop `{command}` first.") as lease:
            yield Recovery(
                repo=repo, publisher=publisher, lease=lease, topics=outputs, command=command, should_stop=stop.is_set
            )
