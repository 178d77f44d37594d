"""Joins support's mail and queries to the database, the failures topic and a mailer."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

lazy from sqlalchemy import Engine

from dfo_runner.settings import Settings
from dfo_runner.wiring import destination, migrate_context, open_engine, open_migrated, open_source, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.support.ports import SupportStore
lazy from dfo_mail.settings import SmtpSettings
lazy from dfo_mail.smtp import SmtpMailer
lazy from dfo_postgres import SqlConsumerState, SqlSupportStore, require_migrated
lazy from dfo_postgres.session import READING, WRITING
lazy from dfo_postgres.support.notifying import SqlNotifyTransaction
lazy from dfo_postgres.transactions import transaction
lazy from dfo_runner.monitoring.readings import mail_readings
lazy from dfo_runner.runtime.service import Service
lazy from dfo_runner.runtime.tasks import Task
lazy from dfo_trade_engine.consuming import Consumer, events_of
lazy from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
lazy from dfo_trade_engine.events.topics import Topics
lazy from dfo_trade_engine.support.digest import Digest
lazy from dfo_trade_engine.support.notifying import MailDuty, Mailer, Notifier, note_failures
lazy from dfo_trade_engine.support.ports import NotifyTransaction
lazy from dfo_trade_engine.support.settings import NotifySettings

logger = logging.getLogger(__name__)

CONTEXT = "support"
STREAM = "dfo-notify"
"""Names the stored state, the lease and the Kafka group."""

_LEASE_SECONDS = 30
"""Longer than Kafka takes to drop a dead member, so that the next holder is given every partition."""


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade support's tables and those that it reads. It has no topic of its own."""
    return migrate_context(settings, CONTEXT, (), engine)


@contextmanager
def open_store(settings: Settings, *, writing: bool = False) -> Iterator[SupportStore]:
    """Yield one transaction, which the database keeps from writing unless asked."""
    with open_migrated(settings, CONTEXT) as engine, transaction(engine, WRITING if writing else READING) as session:
        yield SqlSupportStore(session)


def log_sent(digest: Digest, address: str) -> None:
    logger.info("Mailed %s: %s.", address, digest.subject, extra={"legs": len(digest.cases)})


@contextmanager
def open_notifier(
    settings: Settings,
    *,
    mailer: Mailer | None = None,
    engine: Engine | None = None,
    on_sent: Callable[[Digest, str], None] = log_sent,
    clock: Clock = system_clock,
    stream: str = STREAM,
) -> Iterator[Service[int]]:
    """Its result is the number of mails sent. What the caller passes replaces what the settings would build."""
    rules, topic = settings.section(NotifySettings), settings.value(Topics, "ice_trade_failures")
    mailer = SmtpMailer(settings.section(SmtpSettings)) if mailer is None else mailer
    destination(settings)  # So that a process on standby does not hide a wrong setting until it is needed.
    sent = Counter({"digest": 0, "daily": 0})

    def note(digest: Digest, address: str) -> None:
        sent["daily" if digest.report else "digest"] += 1
        on_sent(digest, address)

    with open_engine(settings, engine) as database:
        consumer: Consumer[IceTradeFailure, NotifyTransaction] = Consumer(
            repo=SqlConsumerState(database, stream, SqlNotifyTransaction, lease_seconds=_LEASE_SECONDS),
            readers={topic: events_of(IceTradeFailure)},
            handle=note_failures,
            clock=clock,
        )
        notifier = Notifier(consumer=consumer, mailer=mailer, settings=rules, on_sent=note)
        with closing(MailDuty(notifier, partial(open_source, settings, [topic], stream))) as duty:
            seconds = rules.check_seconds
            yield Service(
                name="notify",
                main=Task(
                    turn=lambda turn: duty.turn(turn.should_stop),
                    interval_seconds=seconds,
                    longest_pause_seconds=seconds,
                    let_go=duty.close,
                ),
                result=sent.total,
                checks=[partial(require_migrated, database, [CONTEXT])],
                gauges={"mails": partial(mail_readings, sent)},
                settings=settings,
                monitored=True,
                engine=database,
            )
