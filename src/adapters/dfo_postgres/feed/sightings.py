from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from operator import attrgetter

from sqlalchemy import func, literal, or_, select, update

from dfo_postgres.feed import tables
from dfo_postgres.feed.tables import HELD, TO_FOLLOW_UP, UNDELETED, WAITING, sightings
from dfo_postgres.session import SqlPart, SqlSession
from dfo_trade_engine.feed.domain.ledger.records import Drastic, FollowUp, Sighting
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

_FIELDS = sightings.columns.keys()
_to_row = attrgetter(*_FIELDS)
_leg_id = sightings.c.leg_id


class SqlSightings(SqlPart):
    def __init__(self, session: SqlSession) -> None:
        super().__init__(session)
        self._absent: set[IceLegId] = set()

    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Sighting]:
        rows = self._session.find(select(sightings), _leg_id, leg_ids)
        self._absent = set(leg_ids).difference(row[0] for row in rows)
        return {row[0]: Sighting(**dict(zip(_FIELDS, row, strict=True))) for row in rows}

    def save(self, sightings: Collection[Sighting]) -> None:
        self._session.replace(tables.sightings, list(map(_to_row, sightings)), self._absent)

    def updated_in(self, start: datetime, end: datetime, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        query = select(_leg_id).where(UNDELETED, sightings.c.updated_at >= start, sightings.c.updated_at < end)
        return [leg_id for (leg_id,) in self._session.page(query, _leg_id, after, limit)]

    def to_follow_up(self, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        return [leg_id for (leg_id,) in self._session.page(select(_leg_id).where(TO_FOLLOW_UP), _leg_id, after, limit)]

    def mark(
        self,
        follow_up: FollowUp,
        *,
        was: Collection[FollowUp | None],
        counterparties: Collection[str] | None = None,
        waiting_for: Collection[EburyLegId] | None = None,
    ) -> None:
        if any(given is not None and not given for given in (was, counterparties, waiting_for)):
            return
        session, current = self._session, sightings.c.follow_up
        # Literals let SQLite match a partial index. The concatenation hides the big index of undeleted legs.
        states = [current.is_(None) if each is None else current == literal(each, literal_execute=True) for each in was]
        legs = update(sightings).where(or_(*states), sightings.c.presence.concat("") != "deleted")
        if counterparties is not None:
            legs = legs.where(session.among(sightings.c.counterparty, counterparties))
        if waiting_for is not None:
            legs = legs.where(WAITING, session.look_up(sightings.c.waits_for, waiting_for))
        session.execute(legs.values(follow_up=follow_up))

    def held(self) -> Mapping[Drastic, int]:
        query = select(sightings.c.held_for, func.count()).where(HELD).group_by(sightings.c.held_for)
        return {held_for: count for held_for, count in self._session.rows(query) if held_for is not None}

    def books(self) -> Sequence[str]:
        return sorted(self._session.values(select(sightings.c.book).where(sightings.c.book.is_not(None)).distinct()))

    def newest(self, limit: int) -> Sequence[IceLegId]:
        present = select(_leg_id).where(UNDELETED, sightings.c.presence == "present")
        return self._session.values(present.order_by(sightings.c.updated_at.desc(), _leg_id.desc()).limit(limit))
