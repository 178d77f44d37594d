"""A stream's outbox. Any transaction may append to it, with or without the lease.

Messages are stored in compressed parcels, which cost a tenth of a row for each. Two marks go with them.
`appended` is the last sequence given out. Its row stays locked until the appender commits, so messages
become visible in order. `removed` is the last sequence delivered, and a parcel goes when it is passed.
"""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from compression import zstd

import msgspec
from sqlalchemy import ColumnElement, case, delete, func, or_, select

from dfo_postgres.delivery import tables
from dfo_postgres.delivery.tables import outbox, outbox_marks
from dfo_postgres.session import Row, SqlStreamPart
from dfo_trade_engine.delivery.messages import Binding, Destination, Message, OutboxRow

_PARCEL_MESSAGES = 250
_unpack = msgspec.msgpack.Decoder(list[Message]).decode


class SqlOutbox(SqlStreamPart):
    def append(self, messages: Sequence[Message]) -> None:
        if not messages:
            return
        count = len(messages)
        first = self._set_mark("appended", first=count, later=outbox_marks.c.sequence + count) - count + 1
        starts = range(0, count, _PARCEL_MESSAGES)
        self._session.load(outbox, (self._parcel(first + at, messages[at : at + _PARCEL_MESSAGES]) for at in starts))

    def head(self, limit: int) -> Sequence[OutboxRow]:
        removed = self._mark("removed")
        reach = outbox.c.last_sequence <= removed + limit + _PARCEL_MESSAGES
        return self._rows(reach & (outbox.c.first_sequence <= removed + limit))[:limit]

    def last_sequence(self) -> int:
        return int(self._session.value(select(self._mark("appended"))))

    def remove(self, rows: Sequence[OutboxRow]) -> None:
        if rows:
            self._remove_up_to(rows[-1].sequence)

    def clear(self) -> None:
        self._remove_up_to(self.last_sequence())

    def count(self) -> int:
        return int(self._session.value(select(self._mark("appended") - self._mark("removed"))))

    def count_by_key(self, keys: Collection[str]) -> Mapping[str, int]:
        if not keys:
            return {}
        mentions = (outbox.c.message_keys.contains(msgspec.json.encode(key).decode(), autoescape=True) for key in keys)
        return Counter(row.message.key for row in self._rows(or_(*mentions)) if row.message.key in keys)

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

    def _parcel(self, first: int, messages: Sequence[Message]) -> Row:
        keys = msgspec.json.encode([message.key for message in messages]).decode()
        packed = zstd.compress(msgspec.msgpack.encode(messages), 1)
        return self._stream, first + len(messages) - 1, first, keys, packed

    def _rows(self, condition: ColumnElement[bool]) -> list[OutboxRow]:
        # The mark also skips the dead rows that await a vacuum.
        removed = self._mark("removed")
        waiting = (outbox.c.stream == self._stream) & (outbox.c.last_sequence > removed) & condition
        parcels = (
            select(removed, outbox.c.first_sequence, outbox.c.messages).where(waiting).order_by(outbox.c.last_sequence)
        )
        return [
            OutboxRow(sequence, message)
            for delivered, first, packed in self._session.rows(parcels)
            for sequence, message in enumerate(_unpack(zstd.decompress(packed)), first)
            if sequence > delivered
        ]

    def _remove_up_to(self, sequence: int) -> None:
        passed = (outbox.c.last_sequence > self._mark("removed")) & (outbox.c.last_sequence <= sequence)
        self._session.execute(delete(outbox).where(outbox.c.stream == self._stream, passed))
        mark = outbox_marks.c.sequence
        self._set_mark("removed", first=sequence, later=case((mark > sequence, mark), else_=sequence))

    def _mark(self, name: str) -> ColumnElement[int]:
        mark = select(outbox_marks.c.sequence).filter_by(stream=self._stream, mark=name)
        return func.coalesce(mark.scalar_subquery(), 0)

    def _set_mark(self, name: str, *, first: int, later: ColumnElement[int]) -> int:
        insert = self._session.insert(outbox_marks).values(stream=self._stream, mark=name, sequence=first)
        upsert = insert.on_conflict_do_update(index_elements=["stream", "mark"], set_={"sequence": later})
        return int(self._session.value(upsert.returning(outbox_marks.c.sequence)))
