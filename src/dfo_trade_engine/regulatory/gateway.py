"""Sends what is queued, and learns what became of it. Any number of threads and processes may do both."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.alerts import Alert
from dfo_trade_engine.regulatory import pacing
from dfo_trade_engine.regulatory.docket import Docket, Office
from dfo_trade_engine.regulatory.enriching import to_be_assessed
from dfo_trade_engine.regulatory.feedback import Advice, FeedbackError, answered, outcomes
from dfo_trade_engine.regulatory.lifecycle import next_message
from dfo_trade_engine.regulatory.ports import Arm, ArmError, NotTakenError, ThrottledError
from dfo_trade_engine.regulatory.records import Case, File, Message

log = logging.getLogger(__name__)

ARM_FAILING, BAD_FEEDBACK = "arm-failing", "bad-feedback"

_ASKED_AT_ONCE = 20
_SOONEST_ASKING, _RAREST_ASKING = timedelta(seconds=1), timedelta(minutes=2)
_RESORTED_AT_ONCE = 1_000


@frozen(kw_only=True)
class Gateway:
    office: Office
    arm: Arm
    call_time: timedelta
    """The longest that a call to the ARM can take."""

    def has_work(self) -> bool:
        """Look without taking the lock, for a sender that has no reason to expect anything."""
        with self.office.repo.reading() as state:
            gate = state.gate.get()
            room = pacing.room(gate, self.office.settings.reports_per_minute, self.office.clock())
            return bool(room and (gate.resends or state.cases.in_state("queued", 1)))

    def send(self) -> int:
        """Submit one file, if there is anything to send and the limit allows. Return its number of messages."""
        office = self.office
        # In doubt is committed first, so that a crash from here on leads to a question and never to a guess.
        with office.docket() as docket:
            choose = self._lost_file if docket.gate.resends else self._new_file
            if not docket.gate.go_lives or (file := choose(docket)) is None:
                return 0
            size, arrives_by = len(file.messages), docket.now + self.call_time
            docket.gate = pacing.reserve(docket.gate, size, arrives_by, docket.now)
            docket.state.files.put(file)
        reply: Advice | FeedbackError
        try:
            reply = self.arm.submit(file)
        except FeedbackError as error:
            reply = error
        except ArmError as error:
            self._not_answered(file, error, arrives_by)
            return 0
        with office.docket() as docket:
            _answering_again(docket)
            docket.gate = pacing.arrived(docket.gate, size, arrives_by, docket.now)
            self._hear(file.id, reply, docket)
        return size

    def ask(self) -> int:
        """Ask about the files that are in doubt or pending, each in its time. Return how many were due."""
        with self.office.repo.reading() as state:
            due = state.files.due(self.office.clock(), _ASKED_AT_ONCE)
        for file_id in due:
            reply: Advice | FeedbackError | ArmError | None
            try:
                reply = self.arm.advice_on(file_id)
            except (FeedbackError, ArmError) as error:
                reply = error
            with self.office.docket() as docket:
                self._hear(file_id, reply, docket)
                if isinstance(reply, ArmError):
                    docket.gate = replace(docket.gate, failures=max(docket.gate.failures, 1))
                    _alert(docket, ARM_FAILING, "", f"{reply} Reports are kept, and will be sent when it answers.")
                    return 0
                if isinstance(reply, Advice):
                    _answering_again(docket)
        return len(due)

    def _new_file(self, docket: Docket) -> File | None:
        settings, now = self.office.settings, docket.now
        room = pacing.room(docket.gate, pacing.current_limit(docket.gate, settings.reports_per_minute, now), now)
        if not (cases := self._most_urgent(docket, min(room, settings.batch_size)) if room else ()):
            return None
        file_id, messages = f"DFO{now:%Y%m%d%H%M%S%f}{docket.count('files'):012}", []
        for case in cases:
            messages.append(message := next_message(case))
            words = f"Sent {'the report' if message.report else 'the cancellation'}, revision {message.revision}"
            docket.record(replace(case, file=file_id), f"{words}, in {file_id}.", report=message.report)
        ask_at = now + self.call_time
        return File(id=file_id, created_at=now, submitter=settings.submitter, messages=tuple(messages), ask_at=ask_at)

    def _most_urgent(self, docket: Docket, size: int) -> Sequence[Case]:
        """A case may have missed the deadline that gave it its place, or have been queued before the cut-over."""
        limit = size
        while True:
            found = docket.state.cases.in_state("queued", limit)
            if not (moved := [new for old in found if (new := docket.settled(old)) != old]):
                return found[:size]
            for case in moved:
                docket.keep(case) if case.state == "queued" else docket.record(case, "Taken out of the queue.")
            docket.flush()
            limit = max(size, _RESORTED_AT_ONCE)

    def _lost_file(self, docket: Docket) -> File | None:
        """It goes again under its own id, so that an earlier copy which turns up late is known for a repeat."""
        file, limit = docket.state.files.get(docket.gate.resends[0]), self.office.settings.reports_per_minute
        if file and pacing.room(docket.gate, limit, docket.now) < min(len(file.messages), limit):
            return None
        docket.gate = replace(docket.gate, resends=docket.gate.resends[1:])
        if file is None or file.received:
            return None
        for case, _ in _in_flight(file, docket):
            docket.record(case, f"The ARM knew nothing of {file.id}, so it was sent again.")
        return replace(file, attempts=file.attempts + 1, ask_at=docket.now + self.call_time)

    def _not_answered(self, sent: File, error: ArmError, arrives_by: datetime) -> None:
        with self.office.docket() as docket:
            now, file = docket.now, docket.state.files.get(sent.id)
            if isinstance(error, ThrottledError):
                log.warning("%s", error)
                docket.count("throttles")
                slower = pacing.slow_down(docket.gate, self.office.settings.reports_per_minute, now)
                docket.gate = pacing.back_off(slower, now, error.retry_after_seconds)
            else:
                docket.gate = pacing.back_off(docket.gate, now)
                _alert(docket, ARM_FAILING, "", f"{error} Reports are kept, and will be sent when it answers.")
            if isinstance(error, NotTakenError):
                docket.gate = pacing.refund(docket.gate, len(sent.messages), arrives_by, now)
            if file and isinstance(error, NotTakenError) and file.attempts == 1:
                for case, _ in _in_flight(file, docket):
                    docket.record(replace(case, file=None), f"Not taken. {error}")
                docket.state.files.remove(file.id)
            elif file:
                docket.state.files.put(replace(file, ask_at=docket.gate.paused_until))

    def _hear(self, file_id: str, reply: Advice | FeedbackError | ArmError | None, docket: Docket) -> None:
        if (file := docket.state.files.get(file_id)) is None:
            return
        try:
            if isinstance(reply, FeedbackError):
                raise reply
            if isinstance(reply, Advice):
                is_settled = self._apply(file, reply, docket)
                if file.has_alert:
                    docket.state.alerts.close(BAD_FEEDBACK, file.id)
                if is_settled:
                    docket.state.files.remove(file.id)
                    return
                file = replace(file, received=True, has_alert=False)
            elif reply is None and file.received:
                raise FeedbackError("The ARM had the file, and now knows nothing of it.")
            elif reply is None and file.id not in docket.gate.resends:
                docket.gate = replace(docket.gate, resends=(*docket.gate.resends, file.id))
        except FeedbackError as error:
            file = replace(file, has_alert=True)
            _alert(docket, BAD_FEEDBACK, file.id, f"The feedback on {file.id} was not used. {error} Ask the ARM.")
        wait = min(max((docket.now - file.created_at) / 4, _SOONEST_ASKING), _RAREST_ASKING)
        docket.state.files.put(replace(file, ask_at=docket.now + wait))

    def _apply(self, file: File, advice: Advice, docket: Docket) -> bool:
        found = dict(zip((message.key for message in file.messages), outcomes(advice, file), strict=True))
        flying, is_settled = _in_flight(file, docket), True
        if not file.received:
            self._count_sent(file, flying, docket)
        for old, message in flying:
            outcome = found[old.key]
            case, words = answered(old, message, outcome, repeated=file.attempts > 1)
            if case.rejection and case.rejection.report and not case.file:
                case = to_be_assessed(case)
            if case.file is None or not old.received:
                docket.record(case, words, reasons=outcome.reasons if outcome.rules else ())
            is_settled = is_settled and case.file is None
        return is_settled

    def _count_sent(self, file: File, flying: Sequence[tuple[Case, Message]], docket: Docket) -> None:
        at, deadlines = file.created_at if file.attempts == 1 else docket.now, self.office.deadlines
        owed = [case.owed_since for case, _ in flying if case.owed_since]
        docket.count("sent", len(flying))
        docket.count("sent-late-internal", sum(at > deadlines.internal(since) for since in owed))
        docket.count("sent-late-legal", sum(at > deadlines.legal(since) for since in owed))


def _in_flight(file: File, docket: Docket) -> list[tuple[Case, Message]]:
    cases = docket.state.cases.get([message.key for message in file.messages])
    return [(case, message) for message in file.messages if (case := cases[message.key]).file == file.id]


def _answering_again(docket: Docket) -> None:
    if docket.gate.failures:
        docket.gate = replace(docket.gate, failures=0)
        docket.state.alerts.close(ARM_FAILING, "")


def _alert(docket: Docket, kind: str, subject: str, message: str) -> None:
    log.warning("%s", message)
    docket.state.alerts.open(Alert(kind=kind, subject=subject, message=message, since=docket.now))
