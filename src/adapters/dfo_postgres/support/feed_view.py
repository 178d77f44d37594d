"""Support's `FeedView`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, select, union

from dfo_postgres.delivery.alerts import SqlAlerts
from dfo_postgres.delivery.outbox import SqlOutbox
from dfo_postgres.feed.failures import SqlFailures
from dfo_postgres.feed.ledger import SqlLedger
from dfo_postgres.feed.sightings import SqlSightings
from dfo_postgres.feed.state import STREAM, SqlBookmarks
from dfo_postgres.feed.tables import OPEN, WAITING, episodes, failures, ledger, sightings
from dfo_postgres.session import SqlPart
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.records import Episode, Freshness, Standing

_TRADE_CODE_LENGTH = 12


class SqlFeedView(SqlPart):
    def freshness(self) -> Freshness:
        session = self._session
        return Freshness(
            polled_at=SqlBookmarks(session).progress().polled_at,
            undelivered=SqlOutbox(session, STREAM).count(),
            alerts=tuple(SqlAlerts(session, STREAM).all()),
        )

    def count_published(self) -> int:
        return SqlLedger(self._session).count_active()

    def open_failures(self) -> Sequence[IceTradeFailure]:
        return [decode(event, IceTradeFailure) for event in self._session.values(select(failures.c.event).where(OPEN))]

    def closed_episodes(self, since: datetime) -> Sequence[Episode]:
        query = select(episodes.c.opened_at, episodes.c.closed_at).where(episodes.c.closed_at >= since)
        return [Episode(*row) for row in self._session.rows(query)]

    def legs_coded(self, code: str) -> Collection[IceLegId]:
        # The concatenation hides the index of all open failures, which a planner might prefer.
        still_open = failures.c.status.concat("") == "open"
        return self._session.values(
            union(
                select(ledger.c.holder).where(_is_of(ledger.c.id, code)),
                select(failures.c.leg_id).where(_is_of(failures.c.id, code), still_open),
                select(failures.c.leg_id).where(failures.c.trade_code == code, still_open),
                select(sightings.c.leg_id).where(WAITING, _is_of(sightings.c.waits_for, code)),
            )
        )

    def legs_between(self, first: int, last: int) -> Collection[IceLegId]:
        columns = (sightings.c.leg_id, ledger.c.holder, failures.c.leg_id)
        return self._session.values(union(*(select(each).where(each.between(first, last)) for each in columns)))

    def updates(self, leg_ids: Collection[IceLegId]) -> Sequence[IceTradeUpdate]:
        return [decode(entry.event, IceTradeUpdate) for entry in SqlLedger(self._session).find((), leg_ids)]

    def failures(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, IceTradeFailure]:
        return SqlFailures(self._session).get(leg_ids)

    def standings(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Standing]:
        return {
            leg_id: Standing(
                leg_id=leg_id,
                held_for=each.held_for if each.follow_up == "held" else None,
                suspect_since=each.suspect_since,
                is_missing=each.presence in ("missed", "overdue"),
                is_queued=each.follow_up in ("recheck", "released"),
            )
            for leg_id, each in SqlSightings(self._session).get(leg_ids).items()
        }

    def undelivered(self, keys: Collection[str]) -> Mapping[str, int]:
        return SqlOutbox(self._session, STREAM).count_by_key(keys)


def _is_of(ids: ColumnElement[str], code: str) -> ColumnElement[bool]:
    """A leg's id is its trade's code and three digits. Postgres takes no collation inside a BETWEEN."""
    return (ids >= f"{code}000") & (ids <= f"{code}999") if len(code) == _TRADE_CODE_LENGTH else ids == code
