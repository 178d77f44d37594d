"""The store of held messages. All streams draw on one series of sequences, which takes no lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, Engine, MetaData, Select, Table, bindparam, func, select, update

from dfo_postgres.consuming.tables import held
from dfo_postgres.session import READING, Row, SqlSession, SqlStreamPart
from dfo_postgres.transactions import transaction
from dfo_trade_engine.consuming.records import Held, HoldKind, Partition, Record

_UNNUMBERED = Table(held.name, MetaData(), *(Column(each.name, each.type) for each in held.c if not each.primary_key))


def held_counts(engine: Engine) -> dict[str, dict[HoldKind, int]]:
    """Return, for each stream that holds any, the number of messages of each kind."""
    counts: dict[str, dict[HoldKind, int]] = {}
    with transaction(engine, READING) as session:
        query = select(held.c.stream, held.c.kind, func.count()).group_by(held.c.kind, held.c.stream)
        for stream, kind, count in sorted(session.rows(query)):
            counts.setdefault(stream, {})[kind] = count
    return counts


class SqlHeld(SqlStreamPart):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self._ours = held.c.stream == stream

    def add(self, messages: Sequence[Held]) -> None:
        if messages:
            self._session.load(_UNNUMBERED, map(self._row, messages))

    def update(self, messages: Collection[Held]) -> None:
        if not messages:
            return
        names = _UNNUMBERED.columns.keys()
        rows = [
            dict(zip(names, self._row(message), strict=True), wanted=message.sequence)
            for message in sorted(messages, key=lambda each: each.sequence)
        ]
        with self._session.calling():
            self._session.connection.execute(
                update(held).where(self._ours, held.c.sequence == bindparam("wanted")), rows
            )

    def remove(self, sequences: Collection[int]) -> None:
        self._session.remove(held.c.sequence, sorted(sequences), self._ours)

    def get(self, sequences: Collection[int]) -> Sequence[Held]:
        return self._read(self._where(self._session.look_up(held.c.sequence, sequences))) if sequences else []

    def of_keys(self, keys: Collection[str]) -> Sequence[Held]:
        return self._read(self._where(self._session.look_up(held.c.key, keys))) if keys else []

    def waiting_for(self, prerequisites: Collection[str], limit: int) -> Sequence[Held]:
        if not prerequisites:
            return []
        query = self._where(held.c.waits_for.is_not(None), self._session.look_up(held.c.waits_for, prerequisites))
        # An expression, or the planner may walk the primary key in the hope of meeting the limit early.
        return self._read(query.order_by(held.c.sequence + 0).limit(limit))

    def due(self, now: datetime, limit: int) -> Sequence[Held]:
        return self._read(self._where(held.c.retry_at <= now).order_by(held.c.retry_at, held.c.sequence).limit(limit))

    def page(self, after: int, limit: int, kind: HoldKind | None = None) -> Sequence[Held]:
        query = self._where(held.c.sequence > after).order_by(held.c.sequence).limit(limit)
        return self._read(query.filter_by(kind=kind) if kind else query)

    def count(self, kind: HoldKind) -> int:
        return int(self._session.value(select(func.count()).where(self._ours, held.c.kind == kind)))

    def _where(self, *conditions: ColumnElement[bool]) -> Select[Any]:
        return select(held).where(self._ours, *conditions)

    def _read(self, query: Select[Any]) -> list[Held]:
        return sorted(map(_message, self._session.rows(query)), key=lambda each: each.sequence)

    def _row(self, message: Held) -> Row:
        partition, *content = message.record
        return (
            *(self._stream, message.key, message.version, message.kind, message.reason, message.waits_for),
            *(message.since, message.attempts, message.retry_at, *partition, *content),
        )


def _message(row: Row) -> Held:
    sequence, _, key, version, kind, reason, waits_for, since, attempts, retry_at, *record = row
    return Held(
        sequence=sequence,
        key=key,
        version=version,
        record=Record(Partition(*record[:3]), *record[3:]),
        kind=kind,
        reason=reason,
        waits_for=waits_for,
        since=since,
        attempts=attempts,
        retry_at=retry_at,
    )
