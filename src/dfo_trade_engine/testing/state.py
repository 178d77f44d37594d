"""An in-memory `PollStateRepo`."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from attrs import evolve

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.domain.ledger.records import Drastic, FollowUp, LedgerEntry, Sighting
from dfo_trade_engine.identifiers import EburyLegId, IceLegId
from dfo_trade_engine.operations.progress import Progress
from dfo_trade_engine.testing.stream import InMemoryStream, InMemoryStreamTransaction, Table, Tables


def _page[Id: (IceLegId, EburyLegId)](ids: Iterable[Id], after: Id | None, limit: int) -> list[Id]:
    return sorted(id for id in ids if after is None or id > after)[:limit]


class InMemoryLedger:
    def __init__(self, entries: Table[EburyLegId, LedgerEntry], sightings: Table[IceLegId, Sighting]) -> None:
        self._entries = entries
        self._sightings = sightings

    def find(self, ids: Collection[EburyLegId], holders: Collection[IceLegId] = ()) -> Sequence[LedgerEntry]:
        ids, holders = set(ids), set(holders)
        return [entry for entry in self._entries.read().values() if entry.id in ids or entry.holder in holders]

    def save(self, entries: Collection[LedgerEntry]) -> None:
        if entries:
            self._entries.write().update((entry.id, entry) for entry in entries)

    def page(self, after: EburyLegId | None, limit: int) -> Sequence[LedgerEntry]:
        entries = self._entries.read()
        return [entries[id] for id in _page(entries, after, limit)]

    def count_active(self, counterparties: Collection[str] | None = None) -> int:
        holders = [entry.holder for entry in self._entries.read().values() if entry.status == "active"]
        if counterparties is None:
            return len(holders)
        seen = self._sightings.read()
        return sum(holder in seen and seen[holder].counterparty in counterparties for holder in holders)


class InMemorySightings:
    def __init__(self, sightings: Table[IceLegId, Sighting]) -> None:
        self._sightings = sightings

    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Sighting]:
        return self._sightings.pick(leg_ids)

    def save(self, sightings: Collection[Sighting]) -> None:
        if sightings:
            self._sightings.write().update((seen.leg_id, seen) for seen in sightings)

    def updated_in(self, start: datetime, end: datetime, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        ids = (seen.leg_id for seen in self._all() if seen.presence != "deleted" and start <= seen.updated_at < end)
        return _page(ids, after, limit)

    def to_follow_up(self, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        return _page((seen.leg_id for seen in self._all() if seen.follow_up in ("recheck", "released")), after, limit)

    def mark(
        self,
        follow_up: FollowUp,
        *,
        was: Collection[FollowUp | None],
        counterparties: Collection[str] | None = None,
        waiting_for: Collection[EburyLegId] | None = None,
    ) -> None:
        self.save(
            [
                evolve(seen, follow_up=follow_up)
                for seen in self._all()
                if seen.presence != "deleted"
                and seen.follow_up in was
                and (counterparties is None or seen.counterparty in counterparties)
                and (waiting_for is None or seen.waits_for in waiting_for)
            ]
        )

    def held(self) -> Mapping[Drastic, int]:
        return dict(Counter(seen.held_for for seen in self._all() if seen.follow_up == "held" and seen.held_for))

    def books(self) -> Sequence[str]:
        return sorted({seen.book for seen in self._all() if seen.book is not None})

    def newest(self, limit: int) -> Sequence[IceLegId]:
        present = [(seen.updated_at, seen.leg_id) for seen in self._all() if seen.presence == "present"]
        return [leg_id for _, leg_id in sorted(present, reverse=True)[:limit]]

    def _all(self) -> Iterable[Sighting]:
        return self._sightings.read().values()


class InMemoryFailures:
    def __init__(self, failures: Table[IceLegId, IceTradeFailure]) -> None:
        self._failures = failures

    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, IceTradeFailure]:
        return self._failures.pick(leg_ids)

    def save(self, failures: Collection[IceTradeFailure]) -> None:
        if failures:
            self._failures.write().update((failure.trade_leg_id, failure) for failure in failures)

    def page(self, after: IceLegId | None, limit: int, *, only_open: bool) -> Sequence[IceTradeFailure]:
        failures = self._failures.read()
        ids = (leg_id for leg_id, failure in failures.items() if failure.status == "open" or not only_open)
        return [failures[leg_id] for leg_id in _page(ids, after, limit)]


class InMemoryBookmarks:
    def __init__(self, tables: Tables) -> None:
        self._progress: Table[None, Progress] = Table(tables, "progress")
        self._directory: Table[None, bytes] = Table(tables, "directory")

    def progress(self) -> Progress:
        return self._progress.read().get(None) or Progress()

    def save_progress(self, progress: Progress) -> None:
        self._progress.write()[None] = progress

    def directory(self) -> bytes | None:
        return self._directory.read().get(None)

    def save_directory(self, directory: bytes) -> None:
        self._directory.write()[None] = directory


class InMemoryFeedTransaction(InMemoryStreamTransaction):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._entries: Table[EburyLegId, LedgerEntry] = Table(tables, "ledger")
        self._sightings: Table[IceLegId, Sighting] = Table(tables, "sightings")
        self._failures: Table[IceLegId, IceTradeFailure] = Table(tables, "failures")
        self.ledger = InMemoryLedger(self._entries, self._sightings)
        self.sightings = InMemorySightings(self._sightings)
        self.failures = InMemoryFailures(self._failures)
        self.bookmarks = InMemoryBookmarks(tables)

    def forget_legs(self) -> None:
        for table in (self._entries, self._sightings, self._failures):
            table.write().clear()


class InMemoryPollState(InMemoryStream[InMemoryFeedTransaction]):
    def __init__(self, clock: Clock, lease_seconds: float = 60) -> None:
        super().__init__("ice-feed", InMemoryFeedTransaction, clock, lease_seconds)
