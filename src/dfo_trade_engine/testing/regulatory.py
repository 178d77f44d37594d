"""In-memory versions of transaction reporting's ports."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from heapq import nsmallest

from attrs import Factory, define

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.regulatory.domain.feedback import Advice, Outcome
from dfo_trade_engine.regulatory.domain.records import (
    OPEN_STATES,
    Case,
    File,
    Message,
    Report,
    SendingState,
    State,
    TrailEntry,
)
from dfo_trade_engine.regulatory.ports import ArmError, ThrottledError
from dfo_trade_engine.regulatory.reference import Kind, Need, Reference, ReferenceDataError
from dfo_trade_engine.testing.consuming import InMemoryConsumerTransaction
from dfo_trade_engine.testing.stream import Table, Tables

_MINUTE = timedelta(minutes=1)


class InMemoryCases:
    def __init__(self, tables: Tables) -> None:
        self._all: Table[str, Case] = Table(tables, "cases")
        self._open: Table[str, Case] = Table(tables, "open cases")

    def get(self, keys: Collection[str]) -> Mapping[str, Case]:
        return self._all.pick(keys)

    def of_trns(self, trns: Collection[str]) -> Sequence[Case]:
        wanted = set(trns)
        return [case for case in self._all.read().values() if case.trn in wanted]

    def put(self, cases: Collection[Case]) -> None:
        everything, unsettled = self._all.write(), self._open.write()
        for case in cases:
            everything[case.key] = unsettled[case.key] = case
            if case.state not in OPEN_STATES and not case.waits:
                del unsettled[case.key]

    def page(self, after: str, limit: int) -> Sequence[Case]:
        return list(self.get(nsmallest(limit, (key for key in self._all.read() if key > after))).values())

    def in_state(self, state: State, limit: int) -> Sequence[Case]:
        found = [case for case in self._among([state]) if case.state == state]
        return nsmallest(limit, found, key=lambda case: case.due_at or 0)

    def counts(self, states: Collection[State]) -> Mapping[State, int]:
        return dict(Counter(case.state for case in self._among(states) if case.state in states))

    def owed(self) -> Sequence[tuple[State, datetime]]:
        return [(case.state, case.owed_since) for case in self._open.read().values() if case.owed_since]

    def waits(self) -> Collection[str]:
        return sorted({wait for case in self._open.read().values() for wait in case.waits})

    def waiting_on(self, waits: Collection[str], limit: int) -> Sequence[Case]:
        wanted = set(waits)
        return [case for case in self._open.read().values() if not wanted.isdisjoint(case.waits)][:limit]

    def _among(self, states: Collection[State]) -> Collection[Case]:
        return (self._open if set(states) <= set(OPEN_STATES) else self._all).read().values()


class InMemoryFiles:
    def __init__(self, tables: Tables) -> None:
        self._files: Table[str, File] = Table(tables, "files")

    def get(self, file_id: str) -> File | None:
        return self._files.read().get(file_id)

    def put(self, file: File) -> None:
        self._files.write()[file.id] = file

    def remove(self, file_id: str) -> None:
        self._files.write().pop(file_id, None)

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        due = sorted((file.ask_at, file.id) for file in self._files.read().values() if file.ask_at <= now)
        return [file_id for _, file_id in due[:limit]]


class InMemoryTrail:
    def __init__(self, tables: Tables) -> None:
        self._batches: Table[int, Sequence[TrailEntry]] = Table(tables, "trail")

    def append(self, entries: Sequence[TrailEntry]) -> None:
        batches = self._batches.write()
        batches[len(batches)] = tuple(entries)

    def of(self, key: str) -> Sequence[TrailEntry]:
        return [entry for batch in self._batches.read().values() for entry in batch if entry.key == key]


class InMemorySending:
    def __init__(self, tables: Tables) -> None:
        self._states: Table[int, SendingState] = Table(tables, "gate")

    def get(self) -> SendingState:
        return self._states.read().get(1, SendingState())

    lock = get

    def put(self, sending: SendingState) -> None:
        self._states.write()[1] = sending


class InMemoryReportingTransaction(InMemoryConsumerTransaction):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.cases = InMemoryCases(tables)
        self.files = InMemoryFiles(tables)
        self.trail = InMemoryTrail(tables)
        self.sending = InMemorySending(tables)


@define
class InMemoryReference:
    references: dict[Need, Reference] = Factory(dict)
    down: bool = False

    def look_up(self, kind: Kind, key: str) -> Reference | None:
        if self.down:
            raise ReferenceDataError("Reference data is down.")
        return self.references.get((kind, key))


@define
class InMemoryArm:
    clock: Clock
    reports_per_minute: int | None = None
    down: bool = False
    drops_replies: bool = False
    knows_repeated_files: bool = True
    codes: dict[str, str] = Factory(dict)
    """The code with which to answer a report that names an LEI or an ISIN. CON-411 leaves it pending."""
    live: dict[str, Report] = Factory(dict)
    """By LEI and TRN."""
    receipts: list[tuple[datetime, File]] = Factory(list)
    _cancelled: set[str] = Factory(set)
    _files: dict[str, list[tuple[Message, str | None]]] = Factory(dict)

    def submit(self, file: File) -> Advice:
        self._require_up()
        now = self.clock()
        recent = sum(len(earlier.messages) for at, earlier in self.receipts if now - at < _MINUTE)
        if self.reports_per_minute is not None and recent + len(file.messages) > self.reports_per_minute:
            raise ThrottledError(None)
        self.receipts.append((now, file))
        if file.id not in self._files or not self.knows_repeated_files:
            self._files[file.id] = [(message, self._judge(message)) for message in file.messages]
        if self.drops_replies:
            raise ArmError("The ARM gave no reply.")
        return self._advice(file.id)

    def advice_on(self, file_id: str) -> Advice | None:
        self._require_up()
        return self._advice(file_id) if file_id in self._files else None

    def _advice(self, file_id: str) -> Advice:
        judged = self._files[file_id] = [
            (message, self._judge(message) if code == "CON-411" else code) for message, code in self._files[file_id]
        ]
        records = [
            (message.record_id, Outcome("PDNG" if code == "CON-411" else "RJCT", ((code, "See the rules."),)))
            for message, code in judged
            if code
        ]
        counts = Counter(outcome.status for _, outcome in records)
        counts["ACPT"] = len(judged) - len(records)
        status = "PART" if records else "ACPT"
        return Advice(file_id=file_id, status=status, total=len(judged), counts=counts, records=records)  # type: ignore[arg-type]

    def _judge(self, message: Message) -> str | None:
        name, report = message.record_id, message.report
        if report is None:
            if self.live.pop(name, None) is None:
                return "CON-025" if name in self._cancelled else "CON-024"
            self._cancelled.add(name)
            return None
        code = "CON-023" if name in self.live else self.codes.get(report.counterparty) or self.codes.get(report.isin)
        if code and not (code == "CON-570" and report.trader_decided):
            return code
        self.live[name] = report
        return None

    def _require_up(self) -> None:
        if self.down:
            raise ArmError("The ARM is down.")
