"""Joins the feed's use cases to their adapters. It imports no command-line library, and leaves logging alone."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import cast

from attrs import asdict, evolve
lazy import httpx
lazy from sqlalchemy import Engine

from dfo_ice.settings import IceSettings
from dfo_runner.runtime.executors import in_thread
from dfo_runner.settings import Settings
from dfo_runner.settings.feed import CounterpartySettings, PollSettings, feed_settings, feed_topics
from dfo_runner.wiring import migrate_context, open_engine, open_publisher, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.feed.domain.mapping.settings import Rule
from dfo_trade_engine.feed.feed import Feed, Report, Step
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.ports import CounterpartyDirectory, FeedTransaction, IcePort
from dfo_trade_engine.feed.wording import summary
lazy from dfo_files.counterparties import CsvDirectory
lazy from dfo_ice.client import HttpIce
lazy from dfo_postgres import SqlPollState, require_migrated
lazy from dfo_runner.monitoring.readings import poll_readings
lazy from dfo_runner.runtime.service import Service
lazy from dfo_runner.runtime.tasks import Task, Turn
lazy from dfo_trade_engine.feed.ice.watched import WatchedIce

logger = logging.getLogger(__name__)

CONTEXT = "feed"
_SLICES_UNSENT = 8
"""They wait in the outbox. A relay that falls behind catches up by sending several as one run."""


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade the feed's tables and topics, and return the topics that were created. Safe to repeat."""
    topics = feed_topics(settings)
    return migrate_context(settings, CONTEXT, (topics.ice_trade_updates, topics.ice_trade_failures), engine)


@contextmanager
def open_feed(
    settings: Settings,
    *,
    ice: IcePort | None = None,
    directory: CounterpartyDirectory | None = None,
    http_client: httpx.Client | None = None,
    engine: Engine | None = None,
    rules: Iterable[Rule] = (),
    stop: threading.Event | None = None,
    on_step: Callable[[Step], None] = lambda step: None,
    clock: Clock = system_clock,
) -> Iterator[Feed]:
    """Yield what every use case takes, for one thread at a time. Nothing connects until a use case runs.

    What the caller passes replaces what the settings would build, and is never closed. Once `stop` is set, a
    use case returns after the slice in hand.
    """
    stop = stop or threading.Event()
    with ExitStack() as opened:
        if ice is None:
            ice_settings = settings.section(IceSettings)
            ice = opened.enter_context(HttpIce(ice_settings, http_client, stop))
        elif http_client is not None:
            raise SettingsError("Pass either `ice` or `http_client`: an IcePort of your own would not use the client.")
        yield Feed(
            settings=feed_settings(settings, rules),
            ice=ice,
            directory=directory_for(settings, ice) if directory is None else directory,
            publisher=opened.enter_context(open_publisher(settings)),
            repo=_MigratedState(
                opened.enter_context(open_engine(settings, engine)), settings.value(PollSettings, "lease_seconds")
            ),
            clock=clock,
            should_stop=stop.is_set,
            on_step=on_step,
            relay_stage=partial(in_thread, ahead=_SLICES_UNSENT),
        )


def log_report(report: Report) -> None:
    counts = {name: value for name, value in asdict(report).items() if name != "alerts"}
    logger.info("%s", summary(report), extra=counts)
    for alert in report.alerts:
        logger.warning("%s", alert)


def poller(
    feed: Feed,
    settings: Settings | None = None,
    *,
    engine: Engine | None = None,
    monitored: bool = False,
    on_report: Callable[[Report], None] = log_report,
) -> Service[Report]:
    """Return the service that `dfo run` runs. Its result adds up its polls. `monitored` needs `settings`."""
    total, polls = Report(), 0
    interval, settings = feed.settings.interval.total_seconds(), settings or Settings({})

    def poll_once(turn: Turn) -> None:
        nonlocal polls

        def on_step(step: Step) -> None:
            turn.piece_done()
            feed.on_step(step)

        def should_stop() -> bool:
            return feed.should_stop() or turn.should_stop()

        report = poll(evolve(feed, ice=WatchedIce(feed.ice, turn.beat), on_step=on_step, should_stop=should_stop))
        if report.outcome == "lease-held":
            # The holder may have crashed, and then its lease lapses long before the next interval.
            raise LeaseHeldError(summary(report))
        polls += 1
        total.include(report)
        on_report(report)

    return Service(
        name="run",
        main=Task(turn=poll_once, interval_seconds=interval, longest_pause_seconds=interval),
        result=lambda: total,
        gauges={"polls": lambda: poll_readings(polls, total)},
        settings=settings,
        monitored=monitored,
        engine=engine,
        patience_seconds=settings.value(IceSettings, "retry_seconds"),
    )


def keep_polling(feed: Feed, stop: threading.Event, on_report: Callable[[Report], None] = log_report) -> None:
    """Poll now and then every interval, until `stop` is set. An error that ends it is logged, and sets `stop`."""
    poller(feed, on_report=on_report).run_unattended(stop)


def directory_for(settings: Settings, ice: IcePort) -> CounterpartyDirectory:
    if file := settings.section(CounterpartySettings).file:
        return CsvDirectory(file)
    if not hasattr(ice, "counterparties"):
        raise SettingsError("This IcePort lists no counterparties. Pass `directory`, or set DFO_COUNTERPARTIES_FILE.")
    return cast(CounterpartyDirectory, ice)


class _MigratedState:
    """Checks the tables on use and not on opening, so that a service can start while its database is down."""

    def __init__(self, engine: Engine, lease_seconds: float) -> None:
        self._engine = engine
        self._state = SqlPollState(engine, lease_seconds)
        self._checked = False

    def lease(self) -> AbstractContextManager[Lease | None]:
        # Each time, since a newer release may have migrated the database under a running one.
        self._check()
        return self._state.lease()

    def transaction(self, lease: Lease) -> AbstractContextManager[FeedTransaction]:
        return self._state.transaction(lease)

    def reading(self) -> AbstractContextManager[FeedTransaction]:
        if not self._checked:
            self._check()
        return self._state.reading()

    def _check(self) -> None:
        require_migrated(self._engine, [CONTEXT])
        self._checked = True
