"""The one way to change a case, so that none changes without the lock, its new state and a line in the trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from attrs import Factory, field, frozen
from msgspec.structs import replace

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.regulatory.domain.deadlines import Deadlines
from dfo_trade_engine.regulatory.domain.lifecycle import settle
from dfo_trade_engine.regulatory.domain.records import Case, Report, TrailEntry
from dfo_trade_engine.regulatory.ports import ReportingRepo, ReportingTransaction
from dfo_trade_engine.regulatory.settings import RegulatorySettings


class CaseUnitOfWork:
    """One transaction's changes."""

    def __init__(self, state: ReportingTransaction, deadlines: Deadlines, clock: Clock) -> None:
        self.state = state
        self.sending = self._sending_found = state.sending.lock()
        self.now: datetime = clock()
        self._deadlines = deadlines
        self._cases: dict[str, Case] = {}
        self._entries: list[TrailEntry] = []

    def settled(self, case: Case) -> Case:
        return settle(case, self.sending.cut_over, self._deadlines, self.now)

    def keep(self, case: Case) -> Case:
        """Store a case to which nothing has happened that the trail should tell."""
        self._cases[case.key] = case
        return case

    def record(
        self,
        case: Case,
        what: str,
        *,
        reasons: tuple[str, ...] = (),
        by: str | None = None,
        why: str | None = None,
        report: Report | None = None,
    ) -> Case:
        case = self.settled(replace(case, entries=case.entries + 1))
        entry = TrailEntry(
            key=case.key,
            number=case.entries,
            at=self.now,
            what=what,
            state=case.state,
            reasons=tuple(dict.fromkeys(reasons + case.reasons)) if reasons else case.reasons,
            by=by,
            why=why,
            report=report,
        )
        self._entries.append(entry)
        return self.keep(case)

    def count(self, counter: str, more: int = 1) -> int:
        total = self.sending.counters.get(counter, 0) + more
        self.sending = replace(self.sending, counters=self.sending.counters | {counter: total})
        return total

    def flush(self) -> None:
        if self._cases:
            self.state.cases.put(self._cases.values())
            self.state.trail.append(self._entries)
        if self.sending != self._sending_found:
            self.state.sending.put(self.sending)
        self._cases, self._entries, self._sending_found = {}, [], self.sending


@frozen(kw_only=True)
class ReportingContext:
    """What every use case is given."""

    repo: ReportingRepo
    settings: RegulatorySettings
    clock: Clock
    deadlines: Deadlines = field(init=False, default=Factory(lambda self: Deadlines(self.settings), takes_self=True))

    @contextmanager
    def unit_of_work(self) -> Iterator[CaseUnitOfWork]:
        with self.repo.work() as state, self.unit_of_work_in(state) as unit:
            yield unit

    @contextmanager
    def unit_of_work_in(self, state: ReportingTransaction) -> Iterator[CaseUnitOfWork]:
        unit = CaseUnitOfWork(state, self.deadlines, self.clock)
        yield unit
        unit.flush()
