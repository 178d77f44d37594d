"""Gives each Ebury id its next event."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from attrs import evolve

from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate, LegStatus, stamp
from dfo_trade_engine.feed.domain.ledger.outcomes import Valid, hash_of
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

_TICK = timedelta(milliseconds=1)


class LedgerPage:
    """The entries that one slice can touch, with those that it has issued."""

    def __init__(self, entries: Iterable[LedgerEntry]) -> None:
        self._entries = {entry.id: entry for entry in entries}
        self._ids_at_start: defaultdict[IceLegId, list[EburyLegId]] = defaultdict(list)
        for entry in self._entries.values():
            self._ids_at_start[entry.holder].append(entry.id)
        self.issued: list[LedgerEntry] = []

    def holder_of(self, id_: EburyLegId) -> IceLegId | None:
        entry = self._entries.get(id_)
        return entry.holder if entry and entry.status == "active" else None

    def still_held_by(self, leg_id: IceLegId) -> Sequence[LedgerEntry]:
        """Return the entries that the leg held before this slice and has not given up. Normally one at most."""
        if leg_id not in self._ids_at_start:
            return ()
        return [self._entries[id_] for id_ in self._ids_at_start[leg_id] if self.holder_of(id_) == leg_id]

    def publish(self, leg_id: IceLegId, leg: Valid) -> None:
        """Issue the leg's state, unless it is what consumers already have."""
        last = self._entries.get(leg.id)
        if last and last.status == "active" and last.content_hash == leg.content_hash:
            return
        version, time = _next_after(last, leg.updated_at)
        self._entries[leg.id] = entry = LedgerEntry(
            id=leg.id,
            holder=leg_id,
            version=version,
            status="active",
            client_id=leg.client_id,
            content_hash=leg.content_hash,
            event_time=time,
            event=stamp(leg.content, leg.id, version, time, "active"),
        )
        self.issued.append(entry)

    def retire(self, last: LedgerEntry, status: LegStatus, replaced_by: EburyLegId | None = None) -> None:
        """Issue the id's last known state once more, as deleted or replaced. This frees the id."""
        version, time = _next_after(last, last.event_time)
        event = stamp(decode(last.event, IceTradeUpdate).content, last.id, version, time, status, replaced_by)
        self._entries[last.id] = entry = evolve(last, version=version, status=status, event_time=time, event=event)
        self.issued.append(entry)


def entry_for(event: IceTradeUpdate, encoded: bytes) -> LedgerEntry:
    """Return the entry that an event was issued with."""
    return LedgerEntry(
        id=event.id,
        holder=event.ice_leg_id,
        version=event.version,
        status=event.status,
        client_id=event.ebury.client_id,
        content_hash=hash_of(event.content),
        event_time=event.last_update_time,
        event=encoded,
    )


def _next_after(last: LedgerEntry | None, ice_time: datetime) -> tuple[int, datetime]:
    """Both the version and the time always rise, so either makes a sound idempotency key with the id."""
    if last is None:
        return 1, ice_time
    return last.version + 1, max(ice_time, last.event_time + _TICK)
