"""Reporting's `ReportingTransaction`. Whoever writes has locked the sending state, and so is the only writer."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.json import Decoder, encode
from msgspec.structs import replace
from sqlalchemy import Select, delete, func, select, update

from dfo_postgres.consuming import SqlConsumerTransaction
from dfo_postgres.regulatory import tables
from dfo_postgres.regulatory.bodies import Bodies
from dfo_postgres.session import Row, SqlPart, SqlSession
from dfo_trade_engine.regulatory.domain.records import (
    OPEN_STATES,
    Case,
    File,
    SendingState,
    State,
    Stored,
    Trade,
    TrailEntry,
    Verdict,
)


class _Facts(Stored, frozen=True):
    trade: Trade | None
    verdict: Verdict


_NO_VERDICT = Verdict()
_facts, _files = Bodies(_Facts, remembered=20_000), Bodies(File, remembered=8)
_progress, _entry, _gate = Decoder(Case).decode, Decoder(TrailEntry).decode, Decoder(SendingState).decode
_MOVING = ("enriching", "queued")
_CASES, _WAITS, _FILES, _TRAIL = tables.cases.c, tables.waits.c, tables.files.c, tables.trail.c
_TRNS, _FACTS = tables.trns.c, tables.facts.c
_BODIES = select(_CASES.body, select(_FACTS.body).where(_FACTS.key == _CASES.key).scalar_subquery())
_GATE = select(tables.gate.c.body)
_GATE_LOCKED = _GATE.with_for_update()


class SqlCases(SqlPart):
    def __init__(self, session: SqlSession) -> None:
        super().__init__(session)
        self._stored: dict[str, Case | None] = {}
        """What this transaction has seen of each key, so that it writes only the rows that differ."""

    def get(self, keys: Collection[str]) -> Mapping[str, Case]:
        self._stored |= dict.fromkeys(keys)
        return {case.key: case for case in self._cases(_BODIES.where(self._session.look_up(_CASES.key, keys)))}

    def of_trns(self, trns: Collection[str]) -> Sequence[Case]:
        keys = self._session.values(select(_TRNS.key).where(self._session.look_up(_TRNS.trn, trns)))
        return list(self.get(keys).values())

    def put(self, cases: Collection[Case]) -> None:
        if unseen := [case.key for case in cases if case.key not in self._stored]:
            self.get(unseen)
        rewrite = self._session.rewrite
        pairs = [(self._stored[new.key], new) for new in cases]
        # Rows are made as they are sent, so the database stores some while the next are encoded.
        rewrite(tables.cases, [old.key for old, _ in pairs if old], map(_row_of, cases))
        if learnt := [(old, new) for old, new in pairs if not _has_same_facts(old, new)]:
            rewrite(tables.facts, [old.key for old, _ in learnt if old], (_facts_row(new) for _, new in learnt))
        renamed = [(old, new) for old, new in pairs if old is None or old.trn != new.trn]
        rewrite(tables.trns, [old.trn for old, _ in renamed if old], [(new.trn, new.key) for _, new in renamed])
        moved = [(old, new) for old, new in pairs if new.waits != (old.waits if old else ())]
        waits = [(new.key, wait) for _, new in moved for wait in new.waits]
        rewrite(tables.waits, [old.key for old, _ in moved if old and old.waits], waits)
        self._stored = {case.key: case for case in cases}

    def page(self, after: str, limit: int) -> Sequence[Case]:
        return self._cases(_BODIES.where(_CASES.key > after).order_by(_CASES.key).limit(limit))

    def in_state(self, state: State, limit: int) -> Sequence[Case]:
        return self._cases(_BODIES.where(_CASES.state == state).order_by(_CASES.due_at).limit(limit))

    def counts(self, states: Collection[State]) -> Mapping[State, int]:
        query = select(_CASES.state, func.count()).where(_CASES.state.in_(list(states))).group_by(_CASES.state)
        return dict(self._session.rows(query))

    def owed(self) -> Sequence[tuple[State, datetime]]:
        query = select(_CASES.state, _CASES.owed_since).where(_CASES.state.in_(OPEN_STATES))
        return list(map(tuple, self._session.rows(query)))

    def waits(self) -> Collection[str]:
        return self._session.values(select(_WAITS.wait).distinct())

    def waiting_on(self, waits: Collection[str], limit: int) -> Sequence[Case]:
        query = select(_WAITS.key).where(self._session.look_up(_WAITS.wait, waits)).distinct().limit(limit)
        return list(self.get(self._session.values(query)).values())

    def _cases(self, query: Select[Any]) -> list[Case]:
        found = [_case(progress, facts) for progress, facts in self._session.rows(query)]
        self._stored |= {case.key: case for case in found}
        return found


def _row_of(case: Case) -> Row:
    return case.key, case.state, case.due_at, case.owed_since, encode(replace(case, trade=None, verdict=_NO_VERDICT))


def _has_same_facts(old: Case | None, new: Case) -> bool:
    return old is not None and old.trade is new.trade and old.verdict is new.verdict


def _facts_row(case: Case) -> Row:
    return case.key, _facts.write(_Facts(case.trade, case.verdict), is_read_soon=case.state in _MOVING)


def _case(progress_body: bytes, facts_body: bytes) -> Case:
    progress = _progress(progress_body)
    facts = _facts.read(facts_body, is_read_again=progress.state in _MOVING)
    return replace(progress, trade=facts.trade, verdict=facts.verdict)


class SqlFiles(SqlPart):
    def get(self, file_id: str) -> File | None:
        return next(map(_files.read, self._session.values(select(_FILES.body).where(_FILES.id == file_id))), None)

    def put(self, file: File) -> None:
        self._session.replace(
            tables.files, [(file.id, file.ask_at, _files.write(file, is_read_soon=not file.received))]
        )

    def remove(self, file_id: str) -> None:
        self._session.execute(delete(tables.files).where(_FILES.id == file_id))

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        return self._session.values(select(_FILES.id).where(_FILES.ask_at <= now).order_by(_FILES.ask_at).limit(limit))


class SqlTrail(SqlPart):
    def append(self, entries: Sequence[TrailEntry]) -> None:
        self._session.load(tables.trail, ((entry.key, entry.number, encode(entry)) for entry in entries))

    def of(self, key: str) -> Sequence[TrailEntry]:
        query = select(_TRAIL.body).where(_TRAIL.key == key).order_by(_TRAIL.number)
        return list(map(_entry, self._session.values(query)))


class SqlSending(SqlPart):
    def get(self) -> SendingState:
        return next(map(_gate, self._session.values(_GATE)), SendingState())

    def lock(self) -> SendingState:
        while not (found := self._session.values(_GATE_LOCKED)):
            first = self._session.insert(tables.gate).values(id=1, body=encode(SendingState()))
            self._session.execute(first.on_conflict_do_nothing())
        return _gate(found[0])

    def put(self, sending: SendingState) -> None:
        self._session.execute(update(tables.gate).values(body=encode(sending)))


class SqlReportingTransaction(SqlConsumerTransaction):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.cases = SqlCases(session)
        self.files = SqlFiles(session)
        self.trail = SqlTrail(session)
        self.sending = SqlSending(session)
