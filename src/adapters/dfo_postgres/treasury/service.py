"""What the treasury service stores."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Column, Index, LargeBinary, Table, func, select, text, update

from dfo_postgres.columns import INT64, NAME, Moment, metadata
from dfo_postgres.consuming.gate import SqlGate
from dfo_postgres.consuming.state import SqlConsumerTransaction
from dfo_postgres.consuming.tables import positions
from dfo_postgres.session import SqlPart, SqlSession
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.treasury.service.ledger import RecordEntry, decode_entry, encode_entry
from dfo_trade_engine.treasury.service.owners import Switch

_PENDING, _DUE = text("pending_type IS NOT NULL"), text("due_at IS NOT NULL")

ledger = Table(
    "dfo_treasury_ledger",
    metadata,
    Column("record", NAME, primary_key=True),
    Column("pending_type", NAME),
    Column("due_at", Moment),
    Column("entry", LargeBinary, nullable=False),
    Index("dfo_treasury_ledger_pending", "pending_type", postgresql_where=_PENDING, sqlite_where=_PENDING),
    Index("dfo_treasury_ledger_due", "due_at", postgresql_where=_DUE, sqlite_where=_DUE),
)

switches = Table(
    "dfo_treasury_switches",
    metadata,
    Column("sequence", INT64, primary_key=True, autoincrement=False),
    Column("switch", LargeBinary, nullable=False),
)

ice_failures = Table(
    "dfo_treasury_ice_failures",
    metadata,
    Column("leg", NAME, primary_key=True),
    Column("trade_id", NAME),
    Column("event", LargeBinary, nullable=False),
)


class SqlLedger(SqlPart):
    def get(self, records: Collection[str]) -> Mapping[str, RecordEntry]:
        rows = self._session.find(select(ledger.c.record, ledger.c.entry), ledger.c.record, records)
        return {record: decode_entry(entry) for record, entry in rows}

    def save(self, entries: Mapping[str, RecordEntry], replacing: Collection[str]) -> None:
        self._session.remove(ledger.c.record, replacing)
        if entries:
            rows = (
                (record, record.partition(":")[0], entry.due, encode_entry(entry))
                if entry.pending
                else (record, None, None, encode_entry(entry))
                for record, entry in entries.items()
            )
            self._session.load(ledger, rows)

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        query = select(ledger.c.record).where(ledger.c.due_at <= now)
        return self._session.values(query.order_by(ledger.c.due_at).limit(limit))

    def make_due(self, type_: str, now: datetime) -> None:
        self._session.execute(update(ledger).where(ledger.c.pending_type == type_).values(due_at=now))

    def pending_counts(self) -> Mapping[str, int]:
        query = select(ledger.c.pending_type, func.count()).where(_PENDING).group_by(ledger.c.pending_type)
        return dict(sorted(self._session.rows(query)))


class SqlSwitches(SqlPart):
    def all(self) -> Sequence[Switch]:
        stored = self._session.values(select(switches.c.switch).order_by(switches.c.sequence))
        return [decode(each, Switch) for each in stored]

    def add(self, switch: Switch) -> None:
        self._session.load(switches, [(len(self.all()) + 1, encode(switch))])


class SqlOpenFailures(SqlPart):
    def apply(self, events: Collection[IceTradeFailure]) -> None:
        latest = {event.key: event for event in events}
        rows = [(key, event.id, encode(event)) for key, event in latest.items() if event.status == "open"]
        self._session.rewrite(ice_failures, latest.keys(), rows)

    def page(self, limit: int) -> Sequence[IceTradeFailure]:
        query = select(ice_failures.c.event).order_by(ice_failures.c.leg).limit(limit)
        return [decode(each, IceTradeFailure) for each in self._session.values(query)]

    def count(self) -> int:
        return int(self._session.value(select(func.count()).select_from(ice_failures)))

    def of_trade(self, trade_id: str) -> Sequence[IceTradeFailure]:
        query = select(ice_failures.c.event).where(ice_failures.c.trade_id == trade_id)
        return [decode(each, IceTradeFailure) for each in self._session.values(query)]


class SqlServiceTransaction(SqlConsumerTransaction):
    """A `ServiceTransaction`. A database has one ledger, whatever the stream is called."""

    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.gate = SqlGate(session, f"{stream}.gate")
        self.ledger = SqlLedger(session)
        self.switches = SqlSwitches(session)
        self.failures = SqlOpenFailures(session)

    def lock(self) -> None:
        # Every release locks this row, so they take turns during an upgrade too.
        self.gate.prerequisites.lock(["the ledger"])

    def all_positions(self) -> Mapping[str, int]:
        rows = self._session.rows(select(positions).filter_by(stream=self._stream))
        return {f"{row.topic}/{row.partition_number}": row.next_offset for row in rows}
