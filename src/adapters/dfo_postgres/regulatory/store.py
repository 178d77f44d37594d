"""Reporting's `ReportingTransaction`. Whoever writes has locked the gate, and so is the only writer."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.json import Decoder, encode
from sqlalchemy import Select, delete, func, select, update

from dfo_postgres.consuming import SqlConsumerTransaction
from dfo_postgres.regulatory import tables
from dfo_postgres.session import Session
from dfo_trade_engine.regulatory.records import OPEN_STATES, Case, Entry, File, Gate, State

_case, _file, _entry, _gate = Decoder(Case).decode, Decoder(File).decode, Decoder(Entry).decode, Decoder(Gate).decode
_CASES, _WAITS, _FILES, _TRAIL = tables.cases.c, tables.waits.c, tables.files.c, tables.trail.c
_BODIES = select(_CASES.body)


class SqlCases:
    def __init__(self, session: Session) -> None:
        self._session = session

    def get(self, keys: Collection[str]) -> Mapping[str, Case]:
        return {case.key: case for case in self._cases(_BODIES.where(self._session.look_up(_CASES.key, keys)))}

    def of_trns(self, trns: Collection[str]) -> Sequence[Case]:
        return self._cases(_BODIES.where(self._session.look_up(_CASES.trn, trns)))

    def put(self, cases: Collection[Case]) -> None:
        session = self._session
        rows = [(case.key, case.trn, case.state, case.due_at, case.owed_since, encode(case)) for case in cases]
        session.replace(tables.cases, rows)
        session.execute(delete(tables.waits).where(session.look_up(_WAITS.key, [case.key for case in cases])))
        if waits := [(case.key, wait) for case in cases for wait in case.waits]:
            session.load(tables.waits, waits)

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
        return list(map(_case, self._session.values(query)))


class SqlFiles:
    def __init__(self, session: Session) -> None:
        self._session = session

    def get(self, file_id: str) -> File | None:
        return next(map(_file, self._session.values(select(_FILES.body).where(_FILES.id == file_id))), None)

    def put(self, file: File) -> None:
        self._session.replace(tables.files, [(file.id, file.ask_at, encode(file))])

    def remove(self, file_id: str) -> None:
        self._session.execute(delete(tables.files).where(_FILES.id == file_id))

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        return self._session.values(select(_FILES.id).where(_FILES.ask_at <= now).order_by(_FILES.ask_at).limit(limit))


class SqlTrail:
    def __init__(self, session: Session) -> None:
        self._session = session

    def append(self, entries: Sequence[Entry]) -> None:
        self._session.load(tables.trail, [(entry.key, entry.number, encode(entry)) for entry in entries])

    def of(self, key: str) -> Sequence[Entry]:
        query = select(_TRAIL.body).where(_TRAIL.key == key).order_by(_TRAIL.number)
        return list(map(_entry, self._session.values(query)))


class SqlGate:
    def __init__(self, session: Session) -> None:
        self._session = session

    def get(self) -> Gate:
        return next(map(_gate, self._session.values(select(tables.gate.c.body))), Gate())

    def lock(self) -> Gate:
        while not (found := self._session.values(select(tables.gate.c.body).with_for_update())):
            first = self._session.insert(tables.gate).values(id=1, body=encode(Gate()))
            self._session.execute(first.on_conflict_do_nothing())
        return _gate(found[0])

    def put(self, gate: Gate) -> None:
        self._session.execute(update(tables.gate).values(body=encode(gate)))


class SqlReportingTransaction(SqlConsumerTransaction):
    def __init__(self, session: Session, stream: str) -> None:
        super().__init__(session, stream)
        self.cases = SqlCases(session)
        self.files = SqlFiles(session)
        self.trail = SqlTrail(session)
        self.gate = SqlGate(session)
