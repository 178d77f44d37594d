"""An ICE that is late, stale, capped and unreliable."""

from datetime import datetime

from dfo_trade_engine import Counterparty
from dfo_trade_engine.feed.domain.ledger.windows import Search, Span
from dfo_trade_engine.feed.ports import Refusal
from tests.proof.simulation.desk import Desk, Version
from tests.proof.simulation.stage import Stage


class MisbehavingIce:
    """Each call names its caller: one process, which runs one use case."""

    def __init__(self, stage: Stage, desk: Desk) -> None:
        self._stage = stage
        self._scenario = stage.scenario
        self._desk = desk
        self._denied_to: dict[int, object] = {}
        self._vanished: dict[object, set[int]] = {}
        self.unreadable: set[int] = set()
        """Always refused, and so always listed: a leg that is neither listed nor returned looks deleted."""

    def misbehave_towards(self, caller: object) -> None:
        """Maybe hide some legs from this caller altogether, or spoil or mend one."""
        random, leg_ids = self._stage.random, list(self._desk.versions)
        if self._flakes():
            hidden = {each for each in random.sample(leg_ids, len(leg_ids) // 2) if self._may_deny(each, caller)}
            self._vanished[caller] = hidden - self.unreadable
            self._stage.note("ice: legs vanish for one run", sorted(self._vanished[caller]))
        if self._flakes():
            self.unreadable = set() if self.unreadable else {random.choice(leg_ids)}
            self._stage.note("ice: a leg turns unreadable or readable", sorted(self.unreadable))

    def search(self, search: Search, caller: object) -> list[int]:
        indexed_by = self._stage.clock() - self._scenario.search_lag
        updated, created = self._bounds(search.updated), search.created and self._bounds(search.created)
        vanished = self._vanished.get(caller, ())
        found = [
            leg_id
            for leg_id, versions in self._desk.versions.items()
            if (version := versions[-1] if versions[-1].since <= indexed_by else self._late(leg_id, indexed_by))
            and version.leg
            and updated[0] <= version.updated <= updated[1]
            and (not created or created[0] <= version.created <= created[1])
            and (not search.books or version.leg["bookName"] in search.books)
            and leg_id not in vanished
        ]
        always_listed = self.unreadable.intersection(found)
        if self._scenario.cap and len(found) > self._scenario.cap:
            self._stage.tally["ice: capped replies"] += 1
            found = self._stage.random.sample(found, self._scenario.cap)
        if found and self._flakes():
            kept = self._stage.random.choice((0, len(found) // 2))
            self._stage.note("ice: empty or half listings", found[kept:])
            found = sorted(always_listed.union(found[:kept]))
        return found

    def fetch(self, batch: list[int], caller: object) -> list[dict] | Refusal:
        if self.unreadable.intersection(batch):
            return Refusal(reason="A leg cannot be read.")
        if self._flakes() and all(self._may_deny(leg_id, caller) for leg_id in batch):
            self._stage.note("ice: refused batches", batch)
            return Refusal(reason="Try again.")
        legs = [leg for leg_id in batch if (leg := self._read(leg_id, caller))]
        if self._scenario.refuses_deleted and len(legs) < len(batch):
            return Refusal(reason="No such leg.")
        return legs[::-1]

    def counterparties(self) -> list[Counterparty]:
        lines = [Counterparty(line.name, line.external_id, line.type) for line in self._desk.directories[-1]]
        if self._flakes():
            self._stage.note("ice: empty or half directories")
            names = {line.name for line in lines[: self._stage.random.choice((0, len(lines) // 2))]}
            return [line for line in lines if line.name in names]
        return lines

    def _read(self, leg_id: int, caller: object) -> dict | None:
        versions = self._desk.versions[leg_id]
        if leg_id in self._vanished.get(caller, ()):
            return None
        if self._flakes() and self._may_deny(leg_id, caller):
            self._stage.note("ice: omitted legs", leg_id)
            return None
        replicated_by = self._stage.clock() - self._scenario.stale_for
        if self._stage.stormy and versions[-1].since > replicated_by and self._stage.chance(0.4):
            stale = _as_of(versions, replicated_by)
            if (stale and stale.leg) or self._may_deny(leg_id, caller):
                self._stage.note("ice: stale reads", leg_id)
                return stale and stale.leg
        return versions[-1].leg

    def _late(self, leg_id: int, indexed_by: datetime) -> Version | None:
        """Return what the search index has of a leg whose last edit it has yet to take in."""
        versions = self._desk.versions[leg_id]
        if leg_id in self.unreadable:
            return versions[-1]
        self._stage.tally["ice: edits not yet searchable"] += 1
        return _as_of(versions, indexed_by) if self._scenario.lists_old_stamp else None

    def _may_deny(self, leg_id: int, caller: object) -> bool:
        """A live leg is kept from one run at most. One denied to two sweeps running is deleted, for all we can know."""
        return self._denied_to.setdefault(leg_id, caller) is caller

    def _flakes(self) -> bool:
        return self._stage.stormy and self._stage.chance(self._scenario.flakiness)

    def _bounds(self, span: Span) -> tuple[datetime, datetime]:
        inset = datetime.resolution * self._scenario.exclusive_bounds
        return span.start.replace(tzinfo=None) + inset, span.end.replace(tzinfo=None) - inset


def _as_of(versions: list[Version], moment: datetime) -> Version | None:
    for version in reversed(versions):
        if version.since <= moment:
            return version
    return None
