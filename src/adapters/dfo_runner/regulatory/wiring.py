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
from dfo_postgres import SqlConsumerState, require_migrated
from dfo_postgres.regulatory import SqlReportingTransaction
from dfo_runner.consuming import open_consumer
from dfo_runner.regulatory.monitoring import readings
from dfo_runner.regulatory.service import ReportingService
from dfo_runner.settings import Settings
from dfo_runner.stages import in_process
from dfo_runner.wiring import migrate_context, open_engine, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.regulatory.arrivals import readers
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.going_live import require_live
from dfo_trade_engine.regulatory.intake import Intake
from dfo_trade_engine.regulatory.reference import ReferenceCache, ReferenceSource, Spawn
from dfo_trade_engine.regulatory.sender import ArmSender
from dfo_trade_engine.regulatory.settings import RegulatorySettings
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext

CONTEXT = "regulatory"
_SECONDS_BEFORE_A_CALL = 5
"""Allowed for committing a file and writing its XML."""
_REFRESHES_AT_ONCE = 4


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    return migrate_context(settings, CONTEXT, (), engine)


@contextmanager
def open_context(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[ReportingContext]:
    """Yield what operators' commands need: the database, and no other service."""
    with open_engine(settings, engine) as database:
        context = _context(settings, database, clock)
        require_migrated(database, [CONTEXT])
        yield context


@contextmanager
def open_reporting(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[ReportingService]:
    """In shadow mode no adapter for the ARM is even built."""
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        context, news, waiting = _context(settings, database, clock), Event(), Event()
        enricher = Enricher(context=context, cache=_cache(settings.section(ReferenceSettings), clock, news, opened))
        intake, sender, host = Intake(enricher, waiting.set), None, ""
        if context.settings.mode == "live":
            arm = arm_settings(settings)
            call_time = timedelta(seconds=arm.timeout_seconds + _SECONDS_BEFORE_A_CALL)
            sender = ArmSender(context=context, arm=opened.enter_context(closing(HttpArm(arm))), call_time=call_time)
            host = arm.host
        consuming = open_consumer(
            settings,
            context.settings.stream,
            readers(settings.section(Topics)),
            intake,
            parts=SqlReportingTransaction,
            contexts=[CONTEXT],
            engine=database,
            clock=clock,
            gauges=partial(readings, context),
        )

        def check() -> None:
            require_migrated(database, [CONTEXT])
            if sender:
                require_live(context, host)

        yield ReportingService(
            consuming=evolve(opened.enter_context(consuming), reading_stage=in_process),
            enricher=enricher,
            sender=sender,
            news=news,
            waiting=waiting,
            check=check,
        )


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
