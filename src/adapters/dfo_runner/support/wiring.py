"""Joins the notifier to its topic, its database and a mailer. It leaves the process's logging and signals alone."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from attrs import frozen
from sqlalchemy import Engine

from dfo_mail.settings import SmtpSettings
from dfo_mail.smtp import SmtpMailer
from dfo_postgres import SqlConsumerState, require_migrated
from dfo_postgres.support.notifying import SqlNotifyTransaction
from dfo_runner.consuming.wiring import open_source
from dfo_runner.looping import keep_running
from dfo_runner.settings import Settings
from dfo_runner.support.books import CONTEXT
from dfo_runner.wiring import destination, open_engine, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming import Consumer, events_of
from dfo_trade_engine.consuming.ports import Source
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.notifying import Mailer, Notifier, note_failures, notify
from dfo_trade_engine.support.ports import MailError, NotifyTransaction
from dfo_trade_engine.support.settings import NotifySettings

logger = logging.getLogger(__name__)

STREAM = "dfo-notify"
"""Names the stored state, the lease and the Kafka group."""

_LEASE_SECONDS = 30
"""Longer than Kafka takes to drop a dead member, so that the next holder is given every partition."""


@frozen(kw_only=True)
class NotifyService:
    notifier: Notifier
    engine: Engine
    open_source: Callable[[], AbstractContextManager[Source]]
    stop: threading.Event

    def run_once(self) -> int:
        """Catch up, send what is due, and return how many mails. Raise `LeaseHeldError` if another is at work."""
        with self._on_duty() as (source, lease):
            return notify(self.notifier, source, lease)

    def run(self, around: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        """Mail until stopped, or stand by. `around` surrounds each attempt."""
        seconds = self.notifier.settings.check_seconds

        def serve() -> None:
            with around(), self._on_duty() as (source, lease):
                while not self.stop.is_set():
                    try:
                        with around():
                            notify(self.notifier, source, lease)
                    except MailError as error:
                        logger.error("%s Trying again in %g s.", error, seconds, extra={"error": type(error).__name__})
                    self.stop.wait(seconds)

        keep_running(serve, seconds, self.stop)

    @contextmanager
    def _on_duty(self) -> Iterator[tuple[Source, Lease]]:
        """Only the lease's holder joins the group, so the end of its partitions is the end of the topic."""
        require_migrated(self.engine, [CONTEXT])
        with self.notifier.consumer.repo.lease() as lease:
            if lease is None:
                raise LeaseHeldError("Another process is sending the mail.")
            with self.open_source() as source:
                yield source, lease


def log_sent(digest: Digest, address: str) -> None:
    logger.info("Mailed %s: %s.", address, digest.subject, extra={"legs": len(digest.cases)})


@contextmanager
def open_notifier(
    settings: Settings,
    *,
    mailer: Mailer | None = None,
    engine: Engine | None = None,
    stop: threading.Event | None = None,
    on_sent: Callable[[Digest, str], None] = log_sent,
    clock: Clock = system_clock,
    stream: str = STREAM,
) -> Iterator[NotifyService]:
    """Nothing connects until the service runs. What the caller passes replaces what the settings would build."""
    stop = stop or threading.Event()
    rules, topic = settings.section(NotifySettings), settings.value(Topics, "ice_trade_failures")
    mailer = SmtpMailer(settings.section(SmtpSettings)) if mailer is None else mailer
    destination(settings)  # So that a process on standby does not hide a wrong setting until it is needed.
    with open_engine(settings, engine) as database:
        consumer: Consumer[IceTradeFailure, NotifyTransaction] = Consumer(
            repo=SqlConsumerState(database, stream, SqlNotifyTransaction, lease_seconds=_LEASE_SECONDS),
            readers={topic: events_of(IceTradeFailure)},
            handle=note_failures,
            clock=clock,
        )
        yield NotifyService(
            notifier=Notifier(
                consumer=consumer, mailer=mailer, settings=rules, should_stop=stop.is_set, on_sent=on_sent
            ),
            engine=database,
            open_source=lambda: open_source(settings, [topic], stream),
            stop=stop,
        )
