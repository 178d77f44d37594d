from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from sqlalchemy import func, select, union_all

from dfo_postgres.feed.tables import ledger, sightings
from dfo_postgres.session import Row, SqlPart, SqlSession
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

_to_row = attrgetter(*ledger.columns.keys())


def _entries(rows: Iterable[Row]) -> list[LedgerEntry]:
    return [
        LedgerEntry(
            id=id,
            holder=holder,
            version=version,
            status=status,
            client_id=client_id,
            content_hash=content_hash,
            event_time=event_time,
            event=event,
        )
        for id, holder, version, status, client_id, content_hash, event_time, event in rows
    ]


class SqlLedger(SqlPart):
    def __init__(self, session: SqlSession) -> None:
        super().__init__(session)
        self._absent: set[EburyLegId] = set()

    def find(self, ids: Collection[EburyLegId], holders: Collection[IceLegId] = ()) -> Sequence[LedgerEntry]:
        if not ids and not holders:
            return []
        session = self._session
        by_id = select(ledger).where(session.look_up(ledger.c.id, ids))
        by_holder = select(ledger).where(session.look_up(ledger.c.holder, holders), ~session.among(ledger.c.id, ids))
        entries = _entries(session.rows(union_all(by_id, by_holder) if holders else by_id))
        self._absent = set(ids).difference(entry.id for entry in entries)
        return entries

    def save(self, entries: Collection[LedgerEntry]) -> None:
        self._session.replace(ledger, list(map(_to_row, entries)), self._absent)

    def page(self, after: EburyLegId | None, limit: int) -> Sequence[LedgerEntry]:
        return _entries(self._session.page(select(ledger), ledger.c.id, after, limit))

    def count_active(self, counterparties: Collection[str] | None = None) -> int:
        query = select(func.count()).where(ledger.c.status == "active")
        if counterparties is not None:
            if not counterparties:
                return 0
            theirs = select(sightings.c.leg_id).where(self._session.among(sightings.c.counterparty, counterparties))
            query = query.where(ledger.c.holder.in_(theirs))
        return int(self._session.value(query))
