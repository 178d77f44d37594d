"""Sorts a batch into what to handle, what to drop as old, and what to hold."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from attrs import evolve, frozen

from dfo_trade_engine.consuming.records import Held, HoldKind, Record
from dfo_trade_engine.wording import visible

_LONGEST_REASON = 1_000


@frozen(kw_only=True)
class Fault:
    reason: str
    may_pass: bool
    """Whether trying the same message again could help."""


@frozen(kw_only=True)
class Retries:
    attempts: int = 5
    first_wait: timedelta = timedelta(seconds=2)
    """Each later wait is four times the one before."""

    def next_at(self, attempts: int, now: datetime) -> datetime | None:
        return now + self.first_wait * int(4 ** (attempts - 1)) if attempts < self.attempts else None


class Item[E](NamedTuple):
    """A record that has been through its reader."""

    record: Record
    key: str
    version: int | None
    event: E | Fault | None
    held: Held | None
    """Set if this is a replay."""


class Triage[E]:
    def __init__(self, seen: Mapping[str, int], held: Iterable[Held], retries: Retries, now: datetime) -> None:
        self._seen = seen
        self._retries = retries
        self._now = now
        self._queues: defaultdict[str, list[Held]] = defaultdict(list)
        for message in held:
            self._queues[message.key].append(message)
        self._shortened: set[str] = set()
        self.events: list[E] = []
        self.versions: dict[str, int] = {}
        self.repeats = 0
        self.added: list[Held] = []
        self.updated: dict[int, Held] = {}
        self.removed: list[Held] = []

    def sort(self, item: Item[E]) -> None:
        _, key, version, event, held = item
        if held is not None and held not in self._queues[held.key]:
            return  # Another process has dealt with it, or a newer version has.
        if event is None:
            self._release(held)
        elif version is not None and version <= self.versions.get(key, self._seen.get(key, -1)):
            self.repeats += 1
            self._release(held)
        elif isinstance(event, Fault):
            self._hold_for_fault(item, event)
        elif version is None and key and self._is_behind(key, held):
            self._hold(item, "waiting", "An earlier message of its key is held.", attempts=0, retry_at=None)
        else:
            self.events.append(event)
            self._release(held)
            if version is not None:
                self.versions[key] = version
                self._supersede(item)

    def wake_next(self) -> None:
        """Make due each waiting message that is now first of its key, so that no crash can strand it."""
        for key in self._shortened:
            if (queue := self._queues[key]) and queue[0].waits_for == key:
                first, woken = queue[0], evolve(queue[0], retry_at=self._now)
                if first.sequence:
                    self._replace(first, woken)
                else:
                    self.added[self.added.index(first)] = woken

    def _is_behind(self, key: str, held: Held | None) -> bool:
        queue = self._queues.get(key, ())
        return any(held is None or other.sequence < held.sequence for other in queue[:1])

    def _hold_for_fault(self, item: Item[E], fault: Fault) -> None:
        attempts = item.held.attempts + 1 if item.held else 1
        retry_at = self._retries.next_at(attempts, self._now) if fault.may_pass else None
        self._supersede(item)
        self._hold(item, "retrying" if retry_at else "dead", fault.reason, attempts, retry_at)

    def _hold(self, item: Item[E], kind: HoldKind, reason: str, attempts: int, retry_at: datetime | None) -> None:
        message = Held(
            sequence=item.held.sequence if item.held else 0,
            key=item.key,
            version=item.version,
            record=item.record,
            kind=kind,
            reason=visible(reason[:_LONGEST_REASON]),
            waits_for=item.key if kind == "waiting" else None,
            since=item.held.since if item.held else self._now,
            attempts=attempts,
            retry_at=retry_at,
        )
        if item.held:
            self._replace(item.held, message)
        else:
            self.added.append(message)
            self._queues[item.key].append(message)

    def _replace(self, old: Held, new: Held) -> None:
        if new != old:
            self._queues[old.key].remove(old)
            insort(self._queues[new.key], new, key=lambda each: each.sequence)
            self.updated[new.sequence] = new
            if new.key != old.key:
                self._shortened.add(old.key)

    def _supersede(self, item: Item[E]) -> None:
        """A full state makes the held ones before it pointless."""
        if item.version is not None and item.key in self._queues:
            for older in list(self._queues[item.key]):
                if older != item.held and older.version is not None and older.version <= item.version:
                    self._release(older)

    def _release(self, held: Held | None) -> None:
        if held is not None:
            self._queues[held.key].remove(held)
            self._shortened.add(held.key)
            if held.sequence:
                self.removed.append(held)
            else:
                self.added.remove(held)
