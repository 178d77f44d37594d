"""Sends what is queued, and learns what became of it. Any number of threads and processes may do both."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.regulatory.domain import pacing
from dfo_trade_engine.regulatory.domain.feedback import Advice, FeedbackError, answered, outcomes
from dfo_trade_engine.regulatory.domain.lifecycle import next_message
from dfo_trade_engine.regulatory.domain.records import Case, File, Message
from dfo_trade_engine.regulatory.enriching import to_be_assessed
from dfo_trade_engine.regulatory.ports import Arm, ArmError, NotTakenError, ThrottledError
from dfo_trade_engine.regulatory.unit_of_work import CaseUnitOfWork, ReportingContext

log = logging.getLogger(__name__)

ARM_FAILING, BAD_FEEDBACK = "arm-failing", "bad-feedback"

_ASKED_AT_ONCE = 20
_SOONEST_ASKING, _RAREST_ASKING = timedelta(seconds=1), timedelta(minutes=2)
_RESORTED_AT_ONCE = 1_000


@frozen(kw_only=True)
class ArmSender:
    context: ReportingContext
    arm: Arm
    call_time: timedelta
    """The longest that a call to the ARM can take."""

    def has_work(self) -> bool:
        """Look without taking the lock, for a sender that has no reason to expect anything."""
        with self.context.repo.reading() as state:
            sending = state.sending.get()
            room = pacing.room(sending, self.context.settings.reports_per_minute, self.context.clock())
            return bool(room and (sending.resends or state.cases.in_state("queued", 1)))

    def send(self) -> int:
        """Submit one file, if there is anything to send and the limit allows. Return its number of messages."""
        context = self.context
        # In doubt is committed first, so that a crash from here on leads to a question and never to a guess.
        with context.unit_of_work() as unit:
            choose = self._lost_file if unit.sending.resends else self._new_file
            if not unit.sending.go_lives or (file := choose(unit)) is None:
                return 0
            size, arrives_by = len(file.messages), unit.now + self.call_time
            unit.sending = pacing.reserve(unit.sending, size, arrives_by, unit.now)
            unit.state.files.put(file)
        reply: Advice | FeedbackError
        try:
            reply = self.arm.submit(file)
        except FeedbackError as error:
            reply = error
        except ArmError as error:
            self._not_answered(file, error, arrives_by)
            return 0
        with context.unit_of_work() as unit:
            _answering_again(unit)
            unit.sending = pacing.arrived(unit.sending, size, arrives_by, unit.now)
            self._hear(file.id, reply, unit)
        return size

    def ask(self) -> int:
        """Ask about the files that are in doubt or pending, each in its time. Return how many were due."""
        with self.context.repo.reading() as state:
            due = state.files.due(self.context.clock(), _ASKED_AT_ONCE)
        for file_id in due:
            reply: Advice | FeedbackError | ArmError | None
            try:
                reply = self.arm.advice_on(file_id)
            except (FeedbackError, ArmError) as error:
                reply = error
            with self.context.unit_of_work() as unit:
                self._hear(file_id, reply, unit)
                if isinstance(reply, ArmError):
                    unit.sending = replace(unit.sending, failures=max(unit.sending.failures, 1))
                    _alert(unit, ARM_FAILING, "", f"{reply} Reports are kept, and will be sent when it answers.")
                    return 0
                if isinstance(reply, Advice):
                    _answering_again(unit)
        return len(due)

    def _new_file(self, unit: CaseUnitOfWork) -> File | None:
        settings, now = self.context.settings, unit.now
        room = pacing.room(unit.sending, pacing.current_limit(unit.sending, settings.reports_per_minute, now), now)
        if not (cases := self._most_urgent(unit, min(room, settings.batch_size)) if room else ()):
            return None
        file_id, messages = f"DFO{now:%Y%m%d%H%M%S%f}{unit.count('files'):012}", []
        for case in cases:
            messages.append(message := next_message(case))
            words = f"Sent {'the report' if message.report else 'the cancellation'}, revision {message.revision}"
            unit.record(replace(case, file=file_id), f"{words}, in {file_id}.", report=message.report)
        ask_at = now + self.call_time
        return File(id=file_id, created_at=now, submitter=settings.submitter, messages=tuple(messages), ask_at=ask_at)

    def _most_urgent(self, unit: CaseUnitOfWork, size: int) -> Sequence[Case]:
        """A case may have missed the deadline that gave it its place, or have been queued before the cut-over."""
        limit = size
        while True:
            found = unit.state.cases.in_state("queued", limit)
            if not (moved := [new for old in found if (new := unit.settled(old)) != old]):
                return found[:size]
            for case in moved:
                unit.keep(case) if case.state == "queued" else unit.record(case, "Taken out of the queue.")
            unit.flush()
            limit = max(size, _RESORTED_AT_ONCE)

    def _lost_file(self, unit: CaseUnitOfWork) -> File | None:
        """It goes again under its own id, so that an earlier copy which turns up late is known for a repeat."""
        file, limit = unit.state.files.get(unit.sending.resends[0]), self.context.settings.reports_per_minute
        if file and pacing.room(unit.sending, limit, unit.now) < min(len(file.messages), limit):
            return None
        unit.sending = replace(unit.sending, resends=unit.sending.resends[1:])
        if file is None or file.received:
            return None
        for case, _ in _in_flight(file, unit):
            unit.record(case, f"The ARM knew nothing of {file.id}, so it was sent again.")
        return replace(file, attempts=file.attempts + 1, ask_at=unit.now + self.call_time)

    def _not_answered(self, sent: File, error: ArmError, arrives_by: datetime) -> None:
        with self.context.unit_of_work() as unit:
            now, file = unit.now, unit.state.files.get(sent.id)
            if isinstance(error, ThrottledError):
                log.warning("%s", error)
                unit.count("throttles")
                slower = pacing.slow_down(unit.sending, self.context.settings.reports_per_minute, now)
                unit.sending = pacing.back_off(slower, now, error.retry_after_seconds)
            else:
                unit.sending = pacing.back_off(unit.sending, now)
                _alert(unit, ARM_FAILING, "", f"{error} Reports are kept, and will be sent when it answers.")
            if isinstance(error, NotTakenError):
                unit.sending = pacing.refund(unit.sending, len(sent.messages), arrives_by, now)
            if file and isinstance(error, NotTakenError) and file.attempts == 1:
                for case, _ in _in_flight(file, unit):
                    unit.record(replace(case, file=None), f"Not taken. {error}")
                unit.state.files.remove(file.id)
            elif file:
                unit.state.files.put(replace(file, ask_at=unit.sending.paused_until))

    def _hear(self, file_id: str, reply: Advice | FeedbackError | ArmError | None, unit: CaseUnitOfWork) -> None:
        if (file := unit.state.files.get(file_id)) is None:
            return
        try:
            if isinstance(reply, FeedbackError):
                raise reply
            if isinstance(reply, Advice):
                is_settled = self._apply(file, reply, unit)
                if file.has_alert:
                    unit.state.alerts.close(BAD_FEEDBACK, file.id)
                if is_settled:
                    unit.state.files.remove(file.id)
                    return
                file = replace(file, received=True, has_alert=False)
            elif reply is None and file.received:
                raise FeedbackError("The ARM had the file, and now knows nothing of it.")
            elif reply is None and file.id not in unit.sending.resends:
                unit.sending = replace(unit.sending, resends=(*unit.sending.resends, file.id))
        except FeedbackError as error:
            file = replace(file, has_alert=True)
            _alert(unit, BAD_FEEDBACK, file.id, f"The feedback on {file.id} was not used. {error} Ask the ARM.")
        wait = min(max((unit.now - file.created_at) / 4, _SOONEST_ASKING), _RAREST_ASKING)
        unit.state.files.put(replace(file, ask_at=unit.now + wait))

    def _apply(self, file: File, advice: Advice, unit: CaseUnitOfWork) -> bool:
        found = dict(zip((message.key for message in file.messages), outcomes(advice, file), strict=True))
        flying, is_settled = _in_flight(file, unit), True
        if not file.received:
            self._count_sent(file, flying, unit)
        for old, message in flying:
            outcome = found[old.key]
            case, words = answered(old, message, outcome, repeated=file.attempts > 1)
            if case.rejection and case.rejection.report and not case.file:
                case = to_be_assessed(case)
            if case.file is None or not old.received:
                unit.record(case, words, reasons=outcome.reasons if outcome.rules else ())
            is_settled = is_settled and case.file is None
        return is_settled

    def _count_sent(self, file: File, flying: Sequence[tuple[Case, Message]], unit: CaseUnitOfWork) -> None:
        at, deadlines = file.created_at if file.attempts == 1 else unit.now, self.context.deadlines
        owed = [case.owed_since for case, _ in flying if case.owed_since]
        unit.count("sent", len(flying))
        unit.count("sent-late-internal", sum(at > deadlines.internal(since) for since in owed))
        unit.count("sent-late-legal", sum(at > deadlines.legal(since) for since in owed))


def _in_flight(file: File, unit: CaseUnitOfWork) -> list[tuple[Case, Message]]:
    cases = unit.state.cases.get([message.key for message in file.messages])
    return [(case, message) for message in file.messages if (case := cases[message.key]).file == file.id]


def _answering_again(unit: CaseUnitOfWork) -> None:
    if unit.sending.failures:
        unit.sending = replace(unit.sending, failures=0)
        unit.state.alerts.close(ARM_FAILING, "")


def _alert(unit: CaseUnitOfWork, kind: str, subject: str, message: str) -> None:
    log.warning("%s", message)
    unit.state.alerts.open(Alert(kind=kind, subject=subject, message=message, since=unit.now))
