"""Follows the failures topic, and mails each recipient what is new to it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo

from attrs import evolve, field, frozen

from dfo_trade_engine.consuming import Consumer, follow
from dfo_trade_engine.consuming.ports import Source
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.support.cases import Case, cases_of
from dfo_trade_engine.support.digest import Digest
from dfo_trade_engine.support.ports import MailError, MailRefusedError, NotifyTransaction
from dfo_trade_engine.support.quality import assess
from dfo_trade_engine.support.records import Recipient, Told
from dfo_trade_engine.support.settings import NotifySettings

UNSENT_MAIL = "unsent-mail"


class Mailer(Protocol):
    def send(self, digest: Digest, address: str) -> None:
        """Return once the server has accepted the mail, or raise `MailError`. Every call has a deadline."""


class _Sent(NamedTuple):
    at: datetime
    recipient: Recipient
    told: Sequence[Told]


@frozen(kw_only=True)
class Notifier:
    consumer: Consumer[IceTradeFailure, NotifyTransaction]
    """Its handler is `note_failures`."""
    mailer: Mailer
    settings: NotifySettings
    on_sent: Callable[[Digest, str], None] = lambda digest, address: None
    unnoted: list[_Sent] = field(factory=list, init=False)
    """Mail that has gone while the database was failing. No more is sent until it has been noted."""


def note_failures(events: Sequence[IceTradeFailure], state: NotifyTransaction) -> None:
    latest = {event.trade_leg_id: event for event in events}
    state.notices.remove([leg_id for leg_id, event in latest.items() if event.status != "open"])
    state.notices.save([event for event in latest.values() if event.status == "open"])


class MailDuty:
    """Keeps the lease from one turn to the next. Only its holder joins the group, so it reads every partition."""

    def __init__(self, notifier: Notifier, open_source: Callable[[], AbstractContextManager[Source]]) -> None:
        self._notifier = notifier
        self._open_source = open_source
        self._holding = ExitStack()
        self._held: tuple[Lease, Source] | None = None

    def turn(self, should_stop: Callable[[], bool]) -> None:
        """Catch up and send what is due. Raise `LeaseHeldError` if another process is at work."""
        try:
            if self._held is None:
                lease = require_lease(self._notifier.consumer.repo, "Another process is sending the mail.")
                self._held = self._holding.enter_context(lease), self._holding.enter_context(self._open_source())
            _notify(self._notifier, *self._held, should_stop)
        except MailError:
            raise
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._held = None
        self._holding.close()


def _notify(notifier: Notifier, lease: Lease, source: Source, should_stop: Callable[[], bool]) -> None:
    """Send the mails that are due. Each recipient has its own, so a refusal delays no other."""
    consumer = notifier.consumer
    refusals: list[MailError] = []
    for address in dict.fromkeys(notifier.settings.to):
        # Short of the topic's end, a failure may be open only because its fix is still unread.
        follow(consumer, source, once=True, should_stop=should_stop)
        if should_stop():
            return
        try:
            _mail(notifier, address, lease)
        except MailError as error:
            refusals.append(error)
            if not isinstance(error, MailRefusedError):
                break
    with consumer.repo.transaction(lease) as state:
        if refusals:
            message = f"{refusals[0]} Nothing is lost: the mail is tried again."
            state.alerts.open(Alert(kind=UNSENT_MAIL, subject="", message=message, since=consumer.clock()))
        else:
            state.alerts.close(UNSENT_MAIL, "")
    if refusals:
        raise refusals[0]


def _mail(notifier: Notifier, address: str, lease: Lease) -> None:
    _note_sent(notifier)
    repo, now = notifier.consumer.repo, notifier.consumer.clock()
    with repo.reading() as state:
        known = state.notices.recipients().get(address)
        recipient = known or Recipient(address=address, reminded_at=now)
        digest = _digest_due(state, recipient, notifier.settings, now)
        failures = [case.failure for case in digest.cases] if digest else []
        told = _told_of(failures, address, state)
    # The fence, as late as it can be: a process that was paused and has lost the lease stops here.
    with repo.transaction(lease) as state:
        if known is None:
            state.notices.note(recipient)
    if digest is None:
        return
    notifier.mailer.send(digest, address)
    recipient = evolve(recipient, mailed_at=now, reminded_at=now if digest.report else recipient.reminded_at)
    notifier.unnoted.append(_Sent(now, recipient, [_after_telling(failure, told) for failure in failures]))
    notifier.on_sent(digest, address)
    # Noted last, so that a crash repeats the mail instead of losing it.
    _note_sent(notifier)


def _note_sent(notifier: Notifier) -> None:
    """Unfenced, since the mail has gone either way. A later mail from another process stands."""
    for sent in notifier.unnoted:
        with notifier.consumer.repo.work() as state:
            stored = state.notices.recipients().get(sent.recipient.address)
            if not (stored and stored.mailed_at and sent.at < stored.mailed_at <= notifier.consumer.clock()):
                state.notices.note(sent.recipient, sent.told)
    notifier.unnoted.clear()


def _digest_due(
    state: NotifyTransaction, recipient: Recipient, settings: NotifySettings, now: datetime
) -> Digest | None:
    if recipient.mailed_at and abs(now - recipient.mailed_at) < timedelta(seconds=settings.gap_seconds):
        return None
    snoozes, address = state.snoozes.unexpired(now), recipient.address
    ripe = now - timedelta(seconds=settings.grace_seconds)
    # Nearly always nothing is due, and then what has been mailed already is not even read.
    untold = [case.failure for case in cases_of(state.notices.untold(address), snoozes, now) if case.snooze is None]
    told = _told_of(untold, address, state)
    new = {failure.trade_leg_id for failure in untold if _is_news(failure, told, ripe)}
    is_daily = recipient.reminded_at < last_daily_time(settings, now)
    if not (new or is_daily):
        return None
    cases = cases_of(state.notices.all(), snoozes, now)
    awake = [case for case in cases if case.snooze is None]
    told = _told_of([case.failure for case in awake], address, state)
    old = {case.failure.trade_leg_id for case in awake if _known_faults(case.failure, told)}
    wanted = new | old if is_daily else new
    due = _still_open([case for case in awake if case.failure.trade_leg_id in wanted], state)
    if not (due or is_daily):
        return None
    return Digest(
        at=now,
        cases=due,
        mailed_before=len(old - new),
        snoozed=len(cases) - len(awake),
        report=assess(state, now) if is_daily else None,
    )


def _told_of(failures: Sequence[IceTradeFailure], address: str, state: NotifyTransaction) -> Mapping[IceLegId, Told]:
    return state.notices.told(address, [failure.trade_leg_id for failure in failures])


def last_daily_time(settings: NotifySettings, now: datetime) -> datetime:
    today = now.astimezone(ZoneInfo(settings.timezone)).replace(
        hour=settings.daily_hour, minute=0, second=0, microsecond=0, fold=0
    )
    return (today if today.astimezone(UTC) <= now else today - timedelta(days=1)).astimezone(UTC)


def _is_news(failure: IceTradeFailure, told: Mapping[IceLegId, Told], ripe: datetime) -> bool:
    """A leg is news once, and again only if it gains a fault. That fault then has a grace period of its own."""
    if known := _known_faults(failure, told):
        return failure.changed_at <= ripe and not _faults(failure) <= known
    return failure.first_seen <= ripe


def _still_open(cases: Sequence[Case], state: NotifyTransaction) -> list[Case]:
    """Leave out legs whose fix the feed has seen and the topic has yet to carry."""
    latest = state.feed.failures([case.failure.trade_leg_id for case in cases])

    def is_over(failure: IceTradeFailure) -> bool:
        last = latest.get(failure.trade_leg_id, failure)
        return last.version > failure.version and (last.status != "open" or last.first_seen != failure.first_seen)

    return [case for case in cases if not is_over(case.failure)]


def _faults(failure: IceTradeFailure) -> frozenset[str]:
    """Never empty, since to be told of a failure is to know one of these."""
    return frozenset({"open", *(f"{each.code} {each.field}" for each in failure.violations)})


def _known_faults(failure: IceTradeFailure, told: Mapping[IceLegId, Told]) -> frozenset[str]:
    before = told.get(failure.trade_leg_id)
    return before.faults if before and before.first_seen == failure.first_seen else frozenset()


def _after_telling(failure: IceTradeFailure, told: Mapping[IceLegId, Told]) -> Told:
    faults = _known_faults(failure, told) | _faults(failure)
    return Told(leg_id=failure.trade_leg_id, first_seen=failure.first_seen, version=failure.version, faults=faults)
