"""Support's `Notices`."""

import json
from collections.abc import Collection, Mapping, Sequence

from attrs import astuple
from sqlalchemy import exists, select

from dfo_postgres.session import SqlPart
from dfo_postgres.support import tables
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.records import Recipient, Told


class SqlNotices(SqlPart):
    def all(self) -> Sequence[IceTradeFailure]:
        return [decode(event, IceTradeFailure) for event in self._session.values(select(tables.notices.c.event))]

    def untold(self, address: str) -> Sequence[IceTradeFailure]:
        notices, told = tables.notices.c, tables.told.c
        was_told = exists().where(
            told.leg_id == notices.leg_id, told.address == address, told.version == notices.version
        )
        return [
            decode(event, IceTradeFailure) for event in self._session.values(select(notices.event).where(~was_told))
        ]

    def save(self, failures: Collection[IceTradeFailure]) -> None:
        self._session.replace(tables.notices, [(each.trade_leg_id, each.version, encode(each)) for each in failures])

    def remove(self, leg_ids: Collection[IceLegId]) -> None:
        self._session.remove(tables.notices.c.leg_id, leg_ids)
        self._session.remove(tables.told.c.leg_id, leg_ids)

    def recipients(self) -> Mapping[str, Recipient]:
        return {row.address: Recipient(**row._mapping) for row in self._session.rows(select(tables.recipients))}

    def told(self, address: str, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Told]:
        rows = self._session.find(select(tables.told).filter_by(address=address), tables.told.c.leg_id, leg_ids)
        return {
            leg_id: Told(leg_id=leg_id, first_seen=first_seen, version=version, faults=frozenset(json.loads(faults)))
            for leg_id, _, first_seen, version, faults in rows
        }

    def note(self, recipient: Recipient, told: Collection[Told] = ()) -> None:
        session, address = self._session, recipient.address
        session.replace(tables.recipients, [astuple(recipient)])
        session.remove(tables.told.c.leg_id, [each.leg_id for each in told], tables.told.c.address == address)
        rows = [(each.leg_id, address, each.first_seen, each.version, json.dumps(sorted(each.faults))) for each in told]
        session.load(tables.told, rows)
