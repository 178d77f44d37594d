"""The Quantum gateway's queue and files."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from attrs import asdict, fields
from sqlalchemy import ColumnElement, Engine, Select, delete, func, insert, select, tuple_, update

from dfo_postgres.consuming import SqlConsumerTransaction
from dfo_postgres.session import READING, SqlSession, SqlStreamPart
from dfo_postgres.transactions import transaction
from dfo_postgres.treasury.gateway_tables import cut_overs, entries, files
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.treasury.gateway.records import (
    STREAMS,
    DeliveryStatus,
    EntryState,
    FileState,
    QueueEntry,
    QxtFile,
)

_ENTRY = list(entries.columns)[: len(QueueEntry._fields)]
_FILE = [files.c[field.name] for field in fields(QxtFile)]


class SqlGatewayTransaction(SqlConsumerTransaction):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.entries = SqlEntries(session, stream)
        self.files = SqlFiles(session, stream)


def deliveries_of(engine: Engine, records: Collection[str]) -> list[DeliveryStatus]:
    """Return what became of each change to the records, given as `type:id`: live and then shadow, each in order."""
    modes = {stream: mode for mode, stream in STREAMS.items()}
    query = (
        select(entries.c.stream, entries.c.record, entries.c.key, entries.c.state, files.c.name, files.c.state)
        .outerjoin(files, (files.c.stream == entries.c.stream) & (files.c.number == entries.c.file))
        .order_by(entries.c.stream, entries.c.sequence)
    )
    with transaction(engine, READING) as session:
        rows = session.find(query, entries.c.record, list(map(storable_key, records)))
    return [
        DeliveryStatus(
            mode=modes[stream], record=record, idempotency_key=key, state=state, file=file, file_state=file_state
        )
        for stream, record, key, state, file, file_state in rows
    ]


class SqlEntries(SqlStreamPart):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self._ours = entries.c.stream == stream

    def known(self, keys: Collection[str]) -> Mapping[str, tuple[int, str, EntryState]]:
        query = select(entries.c.stream, entries.c.key, entries.c.sequence, entries.c.record, entries.c.state)
        # The stream is checked here, or the planner may prefer to walk an index that has it.
        rows = self._session.find(query, entries.c.key, keys)
        return {
            key: (sequence, record, state) for stream, key, sequence, record, state in rows if stream == self._stream
        }

    def last_sequence(self) -> int:
        """Over both streams, which the primary key gives at once."""
        return self._session.value(select(func.max(entries.c.sequence))) or 0

    def add(self, new: Sequence[QueueEntry], /) -> None:
        if new:
            self._session.load(entries, [(*entry, self._stream, "queued", None) for entry in new])

    def page(self, state: EntryState, after: int, limit: int) -> Sequence[QueueEntry]:
        # As a range of the state's index, or the planner may walk the primary key through all that was ever filed.
        index, here = (entries.c.state, entries.c.stream, entries.c.sequence), (state, self._stream)
        within = tuple_(*index) > (*here, after), tuple_(*index[:2]) <= here
        return self._read(select(*_ENTRY).where(*within).order_by(*index).limit(limit))

    def of_file(self, file: QxtFile) -> Sequence[QueueEntry]:
        within = entries.c.sequence.between(file.first, file.last)
        return self._read(
            select(*_ENTRY).where(self._ours, within, entries.c.file == file.number).order_by(entries.c.sequence)
        )

    def last_filed(self, records: Collection[str]) -> Mapping[str, int]:
        query = select(entries.c.record, entries.c.sequence, entries.c.stream, entries.c.state)
        rows = sorted(self._session.find(query, entries.c.record, records))
        return {record: sequence for record, sequence, *standing in rows if standing == [self._stream, "filed"]}

    def move(self, sequences: Collection[int], old: EntryState, new: EntryState, file: int | None = None) -> int:
        if not sequences:
            return 0
        low, high = min(sequences), max(sequences)
        is_a_run = len(set(sequences)) == high - low + 1
        chosen = (
            entries.c.sequence.between(low, high) if is_a_run else self._session.look_up(entries.c.sequence, sequences)
        )
        moved = update(entries).where(self._ours, entries.c.state == old, chosen)
        return self._session.execute(moved.values(state=new, file=file))

    def requeue(self, state: EntryState) -> int:
        return self._session.execute(update(entries).where(self._ours, entries.c.state == state).values(state="queued"))

    def count(self, state: EntryState) -> int:
        return int(self._session.value(select(func.count()).where(self._ours, entries.c.state == state)))

    def _read(self, query: Select[Any]) -> list[QueueEntry]:
        return list(map(QueueEntry._make, self._session.rows(query)))


class SqlFiles(SqlStreamPart):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self._ours = files.c.stream == stream

    def last_number(self) -> int:
        return self._session.value(select(func.max(files.c.number)).where(self._ours)) or 0

    def add(self, file: QxtFile, content: bytes) -> None:
        self._session.execute(insert(files).values(stream=self._stream, content=content, **asdict(file)))

    def last_staged(self, before: int | None = None) -> int:
        query = select(files.c.number).where(self._ours, files.c.state.not_in(("fixed", "withdrawn")))
        query = query if before is None else query.where(files.c.number < before)
        return self._session.value(query.order_by(files.c.number.desc()).limit(1)) or 0

    def restore(self, file: QxtFile) -> None:
        self._session.execute(delete(files).where(self._ours, files.c.number == file.number))
        self.add(file, b"")

    def save(self, file: QxtFile) -> None:
        self._session.execute(update(files).where(self._ours, files.c.number == file.number).values(asdict(file)))

    def move(self, file: QxtFile, new: FileState) -> bool:
        unchanged = update(files).where(self._ours, files.c.number == file.number, files.c.state == file.state)
        return bool(self._session.execute(unchanged.values(state=new)))

    def content(self, file: QxtFile) -> bytes:
        return bytes(self._session.value(select(files.c.content).where(self._ours, files.c.number == file.number)))

    def named(self, names: Collection[str]) -> Sequence[QxtFile]:
        return self._read(self._session.look_up(files.c.name, map(storable_key, names))) if names else []

    def in_states(self, *states: FileState) -> Sequence[QxtFile]:
        return self._read(files.c.state.in_(states))

    def count(self, state: FileState) -> int:
        return int(self._session.value(select(func.count()).where(self._ours, files.c.state == state)))

    def cut_over(self) -> datetime | None:
        return next(iter(self._session.values(select(cut_overs.c.moment).filter_by(stream=self._stream))), None)

    def set_cut_over(self, moment: datetime) -> None:
        self._session.replace(cut_overs, [(self._stream, moment)])

    def _read(self, condition: ColumnElement[bool]) -> list[QxtFile]:
        rows = self._session.rows(select(*_FILE).where(self._ours, condition))
        return sorted((QxtFile(**row._asdict()) for row in rows), key=lambda file: file.number)
