"""Joins the feed's use cases to their adapters. It leaves the process's logging and signals alone."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import cast

from attrs import asdict
lazy import httpx
lazy from sqlalchemy import Engine

from dfo_ice.settings import IceSettings
from dfo_runner.feed.settings import CounterpartySettings, PollSettings, feed_settings, feed_topics
from dfo_runner.feed.wording import summary
from dfo_runner.looping import keep_running
from dfo_runner.settings import Settings
from dfo_runner.stages import in_thread
from dfo_runner.wiring import migrate_context, open_engine, open_publisher, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.feed.domain.mapping.settings import Rule
from dfo_trade_engine.feed.feed import Feed, Report, Step
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.ports import CounterpartyDirectory, FeedTransaction, IcePort
lazy from dfo_files.counterparties import CsvDirectory
lazy from dfo_ice.client import HttpIce
lazy from dfo_postgres import SqlPollState, require_migrated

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


def keep_polling(
    feed: Feed,
    stop: threading.Event,
    on_report: Callable[[Report], None] = log_report,
    *,
    around: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Poll now and then every interval, until `stop` is set. Of all `DfoError`s, only a `SettingsError` ends it."""

    def poll_once() -> None:
        with around():
            report = poll(feed)
            if report.outcome == "lease-held":
                # The holder may have crashed, and then its lease lapses long before the next interval.
                raise LeaseHeldError(summary(report))
        on_report(report)

    keep_running(poll_once, feed.settings.interval.total_seconds(), stop)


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
