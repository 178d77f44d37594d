"""A stream's outbox. Any transaction may append to it, with or without the lease.

Two marks go with it. `appended` is the last sequence given out. Its row stays locked until the appender
commits, so rows become visible in order and none ever appears ahead of one that was already read.
`removed` is a sequence up to which no row is left, so that reads skip the dead rows that await a vacuum.
"""

import json
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, delete, func, select

from dfo_postgres.delivery import tables
from dfo_postgres.delivery.tables import outbox, outbox_marks
from dfo_postgres.session import Session
from dfo_trade_engine.delivery.messages import Binding, Destination, Message, OutboxRow


class SqlOutbox:
    def __init__(self, session: Session, stream: str) -> None:
        self._session = session
        self._stream = stream

    def append(self, messages: Sequence[Message]) -> None:
        if not messages:
            return
        stream, count = self._stream, len(messages)
        [last] = self._set_mark("appended", first=count, later=outbox_marks.c.sequence + count)
        rows = ((stream, sequence, *message) for sequence, message in enumerate(messages, last - count + 1))
        self._session.load(outbox, rows)

    def head(self, limit: int) -> Sequence[OutboxRow]:
        query = select(outbox.c.sequence, outbox.c.topic, outbox.c.key, outbox.c.value).where(self._waiting())
        rows = self._session.page(query, outbox.c.sequence, None, limit)
        return [OutboxRow(sequence, Message(topic, key, value)) for sequence, topic, key, value in rows]

    def remove(self, rows: Sequence[OutboxRow]) -> None:
        if not (sequences := {row.sequence for row in rows}):
            return
        first, last = min(sequences), max(sequences)
        chosen = (outbox.c.stream == self._stream) & outbox.c.sequence.between(first, last)
        if len(sequences) <= last - first:
            chosen &= self._session.among(outbox.c.sequence, sequences)
        self._delete(chosen)

    def clear(self) -> None:
        self._delete(self._waiting())

    def bindings(self) -> Mapping[str, Binding]:
        return {
            row.topic: Binding(
                destination=Destination(place=row.place, partitions=row.partitions),
                position=dict(json.loads(row.offsets)),
            )
            for row in self._session.rows(select(tables.bindings).filter_by(stream=self._stream))
        }

    def bind(self, bindings: Mapping[str, Binding]) -> None:
        table = tables.bindings
        self._session.execute(delete(table).where(table.c.stream == self._stream))
        rows = [
            (self._stream, topic, to.destination.place, to.destination.partitions, json.dumps([*to.position.items()]))
            for topic, to in bindings.items()
        ]
        self._session.load(table, rows)

    def _delete(self, chosen: ColumnElement[bool]) -> None:
        self._session.execute(delete(outbox).where(chosen))
        oldest = select(outbox.c.sequence).where(self._waiting()).order_by(outbox.c.sequence).limit(1)
        # One statement, so that an append which commits meanwhile is seen by both halves or by neither.
        [removed] = self._session.values(select(func.coalesce(oldest.scalar_subquery() - 1, self._mark("appended"))))
        self._set_mark("removed", first=removed, later=removed)

    def _waiting(self) -> ColumnElement[bool]:
        return (outbox.c.stream == self._stream) & (outbox.c.sequence > self._mark("removed"))

    def _mark(self, name: str) -> ColumnElement[int]:
        mark = select(outbox_marks.c.sequence).filter_by(stream=self._stream, mark=name)
        return func.coalesce(mark.scalar_subquery(), 0)

    def _set_mark(self, name: str, *, first: int, later: ColumnElement[int] | int) -> list[int]:
        insert = self._session.insert(outbox_marks).values(stream=self._stream, mark=name, sequence=first)
        upsert = insert.on_conflict_do_update(index_elements=["stream", "mark"], set_={"sequence": later})
        return self._session.values(upsert.returning(outbox_marks.c.sequence))
