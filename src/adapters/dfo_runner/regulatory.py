"""Joins reporting to its database, topics, reference data and ARM."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from functools import partial
from threading import Event

from attrs import evolve
from sqlalchemy import Engine

from dfo_arm.client import HttpArm
from dfo_arm.reference import HttpReference
from dfo_arm.settings import ArmSettings, ReferenceSettings
from dfo_files.reference import CsvReference, read_references
from dfo_postgres import SqlConsumerState
from dfo_postgres.regulatory import SqlReportingTransaction
from dfo_runner.consuming import open_consumer
from dfo_runner.monitoring.readings import regulatory_readings
from dfo_runner.runtime.executors import in_process
from dfo_runner.runtime.service import Service
from dfo_runner.runtime.tasks import Task, Turn, grown_by
from dfo_runner.settings import Settings
from dfo_runner.wiring import migrate_context, open_engine, open_migrated, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.regulatory.accounting import update_alerts
from dfo_trade_engine.regulatory.arrivals import readers
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.going_live import require_live
from dfo_trade_engine.regulatory.intake import Intake
from dfo_trade_engine.regulatory.reference import ReferenceCache, ReferenceSource, Spawn
from dfo_trade_engine.regulatory.sender import ArmSender
from dfo_trade_engine.regulatory.settings import RegulatorySettings
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext
from dfo_trade_engine.regulatory.working_off import work_off
from dfo_trade_engine.stages import in_turn

CONTEXT = "regulatory"
_SECONDS_BEFORE_A_CALL = 5
"""Allowed for committing a file and writing its XML."""
_REFRESHES_AT_ONCE = 4
_IDLE_SECONDS = 0.5


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    return migrate_context(settings, CONTEXT, (), engine)


@contextmanager
def open_context(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[ReportingContext]:
    """Yield what operators' commands need: the database, and no other service."""
    with open_migrated(settings, CONTEXT, engine=engine) as database:
        yield _context(settings, database, clock)


@contextmanager
def open_reporting(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock, with_workers: bool = False
) -> Iterator[Service[tuple[Enricher, ArmSender | None]]]:
    """Intake, enrichment, sending and asking run side by side, so that none waits for another's slow call.

    In shadow mode no adapter for the ARM is even built. `with_workers` has a backlog read in another process.
    """
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        context, news, waiting = _context(settings, database, clock), Event(), Event()
        enricher = Enricher(context=context, cache=_cache(settings.section(ReferenceSettings), clock, news, opened))
        sender, checks = None, []
        if context.settings.mode == "live":
            arm = arm_settings(settings)
            call_time = timedelta(seconds=arm.timeout_seconds + _SECONDS_BEFORE_A_CALL)
            sender = ArmSender(context=context, arm=opened.enter_context(closing(HttpArm(arm))), call_time=call_time)
            checks.append(lambda _: require_live(context, arm.host))
        intake = opened.enter_context(
            open_consumer(
                settings,
                context.settings.stream,
                readers(settings.section(Topics)),
                Intake(enricher, waiting.set),
                parts=SqlReportingTransaction,
                contexts=[CONTEXT],
                engine=database,
                clock=clock,
                gauges=partial(regulatory_readings, context),
                checks=checks,
                reading_stage=in_process if with_workers else in_turn,
            )
        )
        yield evolve(
            intake.giving(lambda: (enricher, sender)),
            tasks=_tasks(enricher, sender, intake.result(), news, waiting),
            # Sending beside the intake would report, and then cancel, what a later event of the backlog undoes.
            overlaps_once=False,
            finish=lambda stop: work_off(enricher, sender, stop.is_set, lambda: _taken(news, 0.1)),
        )


def _tasks(enricher: Enricher, sender: ArmSender | None, tally: Tally, news: Event, waiting: Event) -> list[Task]:
    """`news` is set when reference data comes, and `waiting` when a trade that is not yet committed awaits some."""
    idle, queued = partial(Task, interval_seconds=_IDLE_SECONDS), Event()

    def enrich(_: Turn) -> int:
        if assessed := enricher.turn():
            queued.set()
        update_alerts(enricher.context)
        return assessed

    tasks = [idle(turn=enrich, wake=news, wake_when=lambda: _taken(waiting, 0))]
    if sender:
        send = partial(idle, turn=lambda _: sender.has_work() and sender.send())
        # The second sender is never woken. It finds work only in a backlog, or while the first awaits a slow reply.
        tasks += [send(wake=queued, wake_when=grown_by(1, lambda: tally.handled)), send()]
        tasks.append(idle(turn=lambda _: sender.ask()))
    return tasks


def _taken(signal: Event, seconds: float) -> bool:
    if was_set := signal.wait(seconds):
        signal.clear()
    return was_set


def arm_settings(settings: Settings) -> ArmSettings:
    if not (arm := settings.section(ArmSettings)).url:
        raise SettingsError("DFO_ARM_URL must be set.")
    return arm


def _context(settings: Settings, engine: Engine, clock: Clock) -> ReportingContext:
    section = settings.section(RegulatorySettings)
    repo = SqlConsumerState(engine, section.stream, SqlReportingTransaction)
    return ReportingContext(repo=repo, settings=section, clock=clock)


def _cache(section: ReferenceSettings, clock: Clock, news: Event, opened: ExitStack) -> ReferenceCache:
    def pool(threads: int) -> Spawn:
        executor = ThreadPoolExecutor(threads, "dfo-reference")
        opened.callback(executor.shutdown, cancel_futures=True)
        return executor.submit

    sources: list[ReferenceSource] = []
    if section.url:
        sources.append(opened.enter_context(closing(HttpReference(section))))
    if section.file:
        read_references(section.file)  # A bad file is better refused now than when it is needed.
        sources.append(CsvReference(section.file))
    fresh, stale = timedelta(seconds=section.fresh_seconds), timedelta(seconds=section.stale_seconds)
    cache = ReferenceCache(sources=sources, clock=clock, fresh=fresh, stale_limit=stale, on_news=news.set)
    if section.url:
        cache.spawn, cache.spawn_refresh = pool(section.concurrency), pool(_REFRESHES_AT_ONCE)
    return cache
