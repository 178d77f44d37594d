"""Gives each Ebury id its next event."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from attrs import evolve

from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate, LegStatus
from dfo_trade_engine.feed.domain.leg import MappedLeg
from dfo_trade_engine.feed.domain.records import LedgerEntry
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

_TICK = timedelta(milliseconds=1)


class Issued(NamedTuple):
    event: IceTradeUpdate
    entry: LedgerEntry


class LedgerPage:
    """The entries that one slice can touch, with the events that it has added."""

    def __init__(self, entries: Iterable[LedgerEntry]) -> None:
        self._entries = {entry.id: entry for entry in entries}
        self._ids_at_start: defaultdict[IceLegId, list[EburyLegId]] = defaultdict(list)
        for entry in self._entries.values():
            self._ids_at_start[entry.holder].append(entry.id)
        self.issued: list[Issued] = []

    def holder_of(self, id_: EburyLegId) -> IceLegId | None:
        entry = self._entries.get(id_)
        return entry.holder if entry and entry.status == "active" else None

    def still_held_by(self, leg_id: IceLegId) -> Sequence[LedgerEntry]:
        """Return the entries that the leg held before this slice and has not given up. Normally one at most."""
        if leg_id not in self._ids_at_start:
            return ()
        return [self._entries[id_] for id_ in self._ids_at_start[leg_id] if self.holder_of(id_) == leg_id]

    def publish(self, leg: MappedLeg) -> None:
        """Issue the leg's state, unless it is what consumers already have."""
        last = self._entries.get(leg.id)
        if last and last.status == "active" and last.content_hash == leg.content_hash:
            return
        version, time = _next_after(last, leg.last_update_time)
        event = IceTradeUpdate(
            id=leg.id,
            version=version,
            idempotency_key=f"{leg.id}:{version}",
            status="active",
            creation_time=leg.creation_time,
            last_update_time=time,
            ebury=leg.ebury,
            ice=leg.ice,
        )
        self._issue(event, leg.content_hash)

    def retire(self, last: LedgerEntry, status: LegStatus, replaced_by: EburyLegId | None = None) -> None:
        """Issue the id's last known state once more, as deleted or replaced. This frees the id."""
        version, time = _next_after(last, last.event_time)
        event = evolve(
            decode(last.event, IceTradeUpdate),
            version=version,
            idempotency_key=f"{last.id}:{version}",
            status=status,
            replaced_by=replaced_by,
            last_update_time=time,
        )
        self._issue(event, last.content_hash)

    def _issue(self, event: IceTradeUpdate, content_hash: bytes) -> None:
        entry = self._entries[event.id] = entry_for(event, encode(event), content_hash)
        self.issued.append(Issued(event, entry))


def entry_for(event: IceTradeUpdate, encoded: bytes, content_hash: bytes) -> LedgerEntry:
    return LedgerEntry(
        id=event.id,
        holder=event.ice_leg_id,
        version=event.version,
        status=event.status,
        client_id=event.ebury.client_id,
        content_hash=content_hash,
        event_time=event.last_update_time,
        event=encoded,
    )


def _next_after(last: LedgerEntry | None, ice_time: datetime) -> tuple[int, datetime]:
    """Both the version and the time always rise, so either makes a sound idempotency key with the id."""
    if last is None:
        return 1, ice_time
    return last.version + 1, max(ice_time, last.event_time + _TICK)
