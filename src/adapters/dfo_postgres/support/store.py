"""Support's `SupportStore`."""

from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import batched

from sqlalchemy import select

from dfo_postgres.session import SqlPart, SqlSession
from dfo_postgres.support import tables
from dfo_postgres.support.feed_view import SqlFeedView
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.records import Snooze

_ROWS_PER_STATEMENT = 1_000


class SqlSnoozes(SqlPart):
    def unexpired(self, now: datetime) -> Mapping[IceLegId, Snooze]:
        rows = self._session.rows(select(tables.snoozes).where(tables.snoozes.c.until > now))
        return {
            leg_id: Snooze(leg_id=leg_id, first_seen=first_seen, until=until, by=by, why=why)
            for leg_id, first_seen, until, by, why in rows
        }

    def save(self, snoozes: Collection[Snooze]) -> None:
        """Two people may snooze one leg at once, so this is an upsert, in an order that cannot deadlock."""
        rows = sorted((each.leg_id, each.first_seen, each.until, each.by, each.why) for each in snoozes)
        for page in batched(rows, _ROWS_PER_STATEMENT):
            insert = self._session.insert(tables.snoozes).values(list(page))
            self._session.execute(insert.on_conflict_do_update(index_elements=["leg_id"], set_=dict(insert.excluded)))

    def remove(self, leg_ids: Collection[IceLegId]) -> None:
        self._session.remove(tables.snoozes.c.leg_id, leg_ids)


class SqlSupportStore:
    def __init__(self, session: SqlSession) -> None:
        self.feed = SqlFeedView(session)
        self.snoozes = SqlSnoozes(session)
