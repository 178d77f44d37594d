from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from dfo_postgres.feed import tables
from dfo_postgres.session import Row, SqlPart
from dfo_trade_engine.events.codec import decode, encode, format_time
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, quote
from dfo_trade_engine.identifiers import IceLegId

_leg_id = tables.failures.c.leg_id
_events = select(_leg_id, tables.failures.c.event)


def _to_row(failure: IceTradeFailure) -> Row:
    return (
        failure.trade_leg_id,
        failure.status,
        failure.first_seen,
        failure.changed_at,
        failure.id,
        quote(failure.leg.trade_code),
        encode(failure),
    )


class SqlFailures(SqlPart):
    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, IceTradeFailure]:
        rows = self._session.find(_events, _leg_id, leg_ids)
        return {leg_id: decode(event, IceTradeFailure) for leg_id, event in rows}

    def save(self, failures: Collection[IceTradeFailure]) -> None:
        self._session.replace(tables.failures, list(map(_to_row, failures)))
        self._keep_episodes(failures)

    def _keep_episodes(self, failures: Collection[IceTradeFailure]) -> None:
        """An open failure has none, even if it was once saved as resolved and a restore has undone that."""
        latest = {f"{each.trade_leg_id} {format_time(each.first_seen)}": each for each in failures}
        ended = [(key, each.first_seen, each.changed_at) for key, each in latest.items() if each.status != "open"]
        self._session.rewrite(tables.episodes, latest.keys(), ended)

    def page(self, after: IceLegId | None, limit: int, *, only_open: bool) -> Sequence[IceTradeFailure]:
        rows = self._session.page(_events.where(tables.OPEN) if only_open else _events, _leg_id, after, limit)
        return [decode(event, IceTradeFailure) for _, event in rows]
