"""Holds each item back until what it depends on has gone before it."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple, Protocol

from attrs import define, evolve, frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.consuming.records import Held, Partition, Record
from dfo_trade_engine.identifiers import storable_key

AGE_LIMIT = timedelta(hours=24)

_ORIGIN = Partition("gate", "", 0)
_REVIEWED_AT_ONCE = 2_000
_ALL = 2**31 - 1
_NAMED_IN_A_REASON = 5


class GateItem(NamedTuple):
    key: str
    """Items of one key pass in the order offered, except that one goes ahead of those that lack what it provides."""
    payload: bytes
    needs: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    withdraws: tuple[str, ...] = ()
    """Prerequisites that are gone once this item has passed, as after a deletion."""


class Prerequisites(Protocol):
    """Which names are present. Each lock lasts until the transaction ends."""

    def present(self, names: Collection[str]) -> set[str]:
        """Return those that are present, without a lock."""

    def lock(self, names: Collection[str]) -> set[str]:
        """Make other transactions that lock one of the names wait, and return those that are present."""

    def rely_on(self, names: Collection[str]) -> set[str]:
        """Return those that are present, and make a transaction that removes one wait. Others may rely on them too."""

    def add(self, names: Collection[str]) -> None:
        """Make locked names present."""

    def remove(self, names: Collection[str]) -> None:
        """Make locked names absent."""


class GateStore(ConsumerTransaction, Protocol):
    """A stream of the gate's own, inside the handler's transaction."""

    @property
    def prerequisites(self) -> Prerequisites: ...

    def queues(self, keys: Collection[str]) -> Sequence[Held]:
        """Like `held.of_keys`, but an operator's discard of one of them waits for this transaction."""


@frozen
class Gate:
    """Each method returns the items that may now pass, in order. Send them on in the same transaction."""

    store: GateStore
    clock: Clock
    age_limit: timedelta = AGE_LIMIT

    def offer(self, items: Sequence[GateItem]) -> list[GateItem]:
        """Park the items that cannot pass yet. The result includes any parked ones that the others have freed."""
        passage = _Passage(self)
        passage.admit([_slot(item) for item in items])
        return passage.finish()

    def provide(self, names: Collection[str]) -> list[GateItem]:
        """Record prerequisites that came by another road, or that predate the gate."""
        passage = _Passage(self)
        passage.land(_storable(names))
        return passage.finish()

    def withdraw(self, names: Collection[str]) -> None:
        """Hold whatever needs these from now on, until they are provided again."""
        self.store.prerequisites.remove(self.store.prerequisites.lock(_storable(names)))

    def missing(self, names: Collection[str]) -> set[str]:
        """Return those of the names that are not present at this moment."""
        present = self.store.prerequisites.present(_storable(names))
        return {name for name in names if storable_key(name) not in present}

    def is_due(self) -> bool:
        """Say whether `review` has work. This alone, with `missing`, works in a transaction that only reads."""
        return bool(self.store.held.due(self.clock(), 1))

    def review(self) -> list[GateItem]:
        """Make dead letters of items past the age limit, and carry out replays and discards. Call it on a timer."""
        passage = _Passage(self)
        passage.revisit({held.key for held in self.store.held.due(self.clock(), _REVIEWED_AT_ONCE)})
        return passage.finish()


def item_of(held: Held) -> GateItem:
    """Return the item that a gate has parked."""
    key, *names = json.loads(held.record.key or b"")
    return GateItem(key, held.record.value or b"", *map(tuple, names))


@define(eq=False)
class _Slot:
    """An item, with its names as they are stored."""

    item: GateItem
    key: str
    needs: tuple[str, ...]
    provides: tuple[str, ...]
    withdraws: tuple[str, ...]
    held: Held | None


def _slot(item: GateItem, held: Held | None = None) -> _Slot:
    key, _, needs, provides, withdraws = item
    return _Slot(item, storable_key(key), _storable(needs), _storable(provides), _storable(withdraws), held)


def _storable(names: Collection[str]) -> tuple[str, ...]:
    return tuple(map(storable_key, names)) if names else ()


class _Passage:
    """One call's work: read in bulk, decide in memory, write in bulk.

    No wake-up is lost, because whoever parks an item holds the lock of what it lacks, and whoever provides that
    takes the same lock before looking for those who wait.
    """

    def __init__(self, gate: Gate) -> None:
        self._store = gate.store
        self._age_limit = gate.age_limit
        self._now = gate.clock()
        self._queues: dict[str, deque[_Slot]] = {}
        self._waiting: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._locked: set[str] = set()
        self._stored: set[str] = set()
        self._present: set[str] = set()
        self._landed: set[str] = set()
        """Newly present, and not yet looked up among the parked items."""
        self._offered: Sequence[_Slot] = ()
        self._passed: list[_Slot] = []

    def admit(self, slots: Sequence[_Slot]) -> None:
        self._offered = slots
        self._lock(slots)
        self.revisit({slot.key for slot in slots})
        for slot in slots:
            queue = self._queues[slot.key]
            queue.append(slot)
            if len(queue) == 1 or any(slot.key in self._waiting.get(name, ()) for name in slot.provides):
                self._settle(slot.key)

    def land(self, names: Collection[str]) -> None:
        self._lock((), names)
        self._landed |= set(names) - self._present
        self._present.update(names)

    def revisit(self, keys: set[str]) -> None:
        """Read the queues of the keys, and let through what can pass."""
        keys = keys - self._queues.keys()
        self._lock((), keys)
        parked = [_slot(item_of(held), held) for held in self._store.queues(keys)]
        self._lock(parked)
        self._queues.update({key: deque() for key in keys})
        for slot in parked:
            self._queues[slot.key].append(slot)
        for key in dict.fromkeys(slot.key for slot in parked):
            self._settle(key)

    def finish(self) -> list[GateItem]:
        while self._landed:
            self._wake()
        self._store.prerequisites.add(self._present - self._stored)
        self._store.prerequisites.remove(self._stored - self._present)
        self._store_queues()
        return [slot.item for slot in self._passed]

    def _lock(self, slots: Sequence[_Slot], names: Iterable[str] = ()) -> None:
        """Take in one statement, and so in one order, every lock that is known to be needed."""
        prerequisites = self._store.prerequisites
        own = {*names, *chain.from_iterable((slot.key, *slot.provides, *slot.withdraws) for slot in slots)}
        needs = {name for slot in slots for name in slot.needs} - own - self._locked - self._stored
        # What is present is only relied on, so that items which share a prerequisite do not take turns.
        shared = prerequisites.present(needs)
        wanted = (own | (needs - shared)) - self._locked
        found = prerequisites.lock(wanted) | prerequisites.rely_on(shared)
        withdrawn_meanwhile = shared - found
        found |= prerequisites.lock(withdrawn_meanwhile)
        self._locked |= wanted | withdrawn_meanwhile
        self._stored |= found
        self._present |= found

    def _wake(self) -> None:
        landed, self._landed = self._landed, set()
        self.revisit({held.key for held in self._store.held.waiting_for(landed, _ALL)})

    def _settle(self, first: str) -> None:
        """Those who waited for an item go straight after it, before the next of its key can take anything away."""
        keys = [first]
        while keys:
            if (slot := self._next_of(keys[-1])) is None:
                keys.pop()
            elif not self._landed.isdisjoint(slot.withdraws):
                self._wake()
            else:
                self._queues[slot.key].remove(slot)
                self._passed.append(slot)
                self._present.difference_update(slot.withdraws)
                for name in slot.provides:
                    if name not in self._present:
                        self._present.add(name)
                        self._landed.add(name)
                        keys += reversed(self._waiting.pop(name, {}))

    def _next_of(self, key: str) -> _Slot | None:
        for slot, lacking in self._front(self._queues[key]):
            if not lacking and not self._is_dead(slot.held):
                return slot
            for name in lacking:
                self._waiting[name][key] = None
        return None

    def _front(self, queue: deque[_Slot]) -> Iterator[tuple[_Slot, list[str]]]:
        """Yield the first item, and each that provides what one before it lacks, with what they lack in turn."""
        wanted: set[str] = set()
        for place, slot in enumerate(queue):
            if place == 0 or not wanted.isdisjoint(slot.provides):
                lacking = [name for name in slot.needs if name not in self._present]
                yield slot, lacking
                wanted = wanted.difference(slot.provides).union(lacking)
                if not wanted:
                    return

    def _is_dead(self, held: Held | None) -> bool:
        return held is not None and held.kind == "dead" and not (held.retry_at and held.retry_at <= self._now)

    def _store_queues(self) -> None:
        queues = [queue for queue in self._queues.values() if queue]
        lacks = {slot: lacking for queue in queues for slot, lacking in self._front(queue)}
        parked = {slot: self._parked(slot, lacks.get(slot, ())) for slot in chain.from_iterable(queues)}
        changed = {slot.held: held for slot, held in parked.items() if slot.held and held != slot.held}
        gone = [slot.held for slot in self._passed if slot.held]
        self._store.held.remove([held.sequence for held in gone])
        self._store.held.update(changed.values())
        self._store.held.add([parked[slot] for slot in self._offered if slot in parked])
        if any(held.kind == "dead" for held in chain(gone, changed, changed.values())):
            update_alert(self._store, self._now)

    def _parked(self, slot: _Slot, lacking: Sequence[str]) -> Held:
        if slot.held and self._is_dead(slot.held):
            return slot.held
        reason = "An earlier item of its key is held."
        if lacking:
            more = len(lacking) - _NAMED_IN_A_REASON
            reason = f"Needs {', '.join(lacking[:_NAMED_IN_A_REASON])}{f' and {more} more' if more > 0 else ''}."
        waits_for = lacking[0] if lacking else slot.key
        if slot.held:
            return aged(evolve(slot.held, reason=reason, waits_for=waits_for), self._now, self._age_limit)
        key, payload, *names = slot.item
        return Held(
            key=slot.key,
            record=Record(_ORIGIN, 0, json.dumps([key, *names]).encode(), payload),
            kind="waiting",
            reason=reason,
            waits_for=waits_for,
            since=self._now,
            retry_at=self._now + self._age_limit,
        )


def aged(held: Held, now: datetime, limit: timedelta) -> Held:
    """Return a message that cannot go yet, as a dead letter if its time is up. A replay gives it the time again."""
    if held.retry_at is None or held.retry_at > now:
        return held
    if held.kind == "dead":
        return evolve(held, kind="waiting", retry_at=now + limit, attempts=held.attempts + 1)
    if now < held.since + limit:
        return evolve(held, retry_at=held.since + limit)
    return evolve(held, kind="dead", retry_at=None)
