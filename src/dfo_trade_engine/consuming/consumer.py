"""Hands events to a handler so that each takes effect once, and none after a newer one of its key."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

from attrs import Factory, define, field, frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.decode import Understood, fault_of, understand
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.ports import ConsumerRepo, ConsumerTransaction
from dfo_trade_engine.consuming.records import Held, Incoming, Partition, Reader, Record
from dfo_trade_engine.consuming.triage import Fault, Item, Retries, Triage
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.identifiers import storable_key

log = logging.getLogger(__name__)


_REPLAYED_AT_ONCE = 500


@define(kw_only=True)
class Tally:
    handled: int = 0
    repeats: int = 0
    held: int = 0


class _OvertakenError(Exception):
    """Another process has handled one of the batch's keys since we looked."""


@frozen(kw_only=True)
class Consumer[E, T: ConsumerTransaction]:
    repo: ConsumerRepo[T]
    readers: Mapping[str, Reader[E]]
    """By topic."""
    handle: Callable[[Sequence[E], T], None]
    """Applies events in order, through the transaction alone, since a batch that fails is rolled back and split.

    `InputError` makes the event a dead letter. Any other `DfoError` is an outage: nothing is held, and the
    batch comes again. Any other exception has the event retried a few times and then made a dead letter.
    """
    clock: Clock
    retries: Retries = Factory(Retries)
    tally: Tally = Factory(Tally)
    _reached: dict[Partition, int] = field(factory=dict, init=False)
    """The positions that this process has seen stored, and has read on from."""

    def positions(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        with self.repo.reading() as state:
            stored = state.positions.get(partitions)
        self._reached.update(stored)
        return stored

    def consume(self, records: Sequence[Record], understood: Sequence[Understood[E]] | None = None) -> None:
        """Return once each record is handled, dropped as a repeat, or held, with the positions moved past it."""
        if records:
            understood = understood or understand(self.readers, records)
            self._process([_item(record, read, None) for record, read in zip(records, understood, strict=True)])

    def replay_due(self) -> int:
        """Try again the held messages whose time has come, and those queued behind them. Return how many."""
        with self.repo.reading() as state:
            self._require_no_gap(state.positions.get(self._reached))
            due = state.held.due(self.clock(), _REPLAYED_AT_ONCE)
            behind = [
                each for each in state.held.of_keys({each.key for each in due if each.key}) if each.kind == "waiting"
            ]
        messages = sorted({*due, *behind}, key=lambda each: each.sequence)
        if messages:
            understood = understand(self.readers, [message.record for message in messages])
            self._process([_item(held.record, read, held) for held, read in zip(messages, understood, strict=True)])
        return len(messages)

    def _process(self, items: Sequence[Item[E]]) -> None:
        """Halve a batch that the handler fails on, until the event at fault stands alone."""
        try:
            self._commit(items)
        except _OvertakenError:
            self._process(items)
        except Exception as error:
            fault = fault_of(error, may_pass=True)
            if len(items) > 1:
                self._process(items[: len(items) // 2])
                self._process(items[len(items) // 2 :])
            elif isinstance(items[0].event, Fault):
                raise
            else:
                self._process([items[0]._replace(event=fault)])

    def _commit(self, items: Sequence[Item[E]]) -> None:
        with self.repo.work() as state:
            # A process that has lost a partition may still be at work on it, and the lock keeps the two apart.
            stored = state.positions.lock({item.record.partition for item in items})
            self._require_no_gap(stored)
            items = [item for item in items if item.held or item.record.offset >= stored[item.record.partition]]
            seen = state.versions.get({item.key for item in items if item.version is not None})
            triage = Triage[E](seen, _held_for(items, state), self.retries, self.clock())
            for item in items:
                triage.sort(item)
            triage.wake_next()
            if not state.versions.advance(triage.versions, seen):
                raise _OvertakenError
            if triage.events:
                self.handle(triage.events, state)
            self._store_held(triage, state)
            positions = {item.record.partition: item.record.offset + 1 for item in items if not item.held}
            state.positions.save(positions)
        self._reached.update(positions)
        self.tally.handled += len(triage.events)
        self.tally.repeats += triage.repeats
        self.tally.held += len(triage.added)
        for message in (*triage.added, *triage.updated.values()):
            if message.kind != "waiting":
                partition, offset, *_ = message.record
                # The key and the reason are left out, since they may quote the message.
                log.warning(
                    "Held as %s: %s, partition %d, offset %d. See `dfo held list`.",
                    *(message.kind, partition.topic, partition.number, offset),
                )

    def _require_no_gap(self, stored: Mapping[Partition, int]) -> None:
        if any(offset < self._reached.get(partition, 0) for partition, offset in stored.items()):
            self._reached.clear()
            raise StorageError("The stored positions have gone back, as after a restore. Reading resumes from them.")

    def _store_held(self, triage: Triage[E], state: T) -> None:
        if triage.added or triage.updated or triage.removed:
            state.held.update(triage.updated.values())
            state.held.remove([message.sequence for message in triage.removed])
            state.held.add(triage.added)
            update_alert(state, self.clock())


def _held_for[E](items: Sequence[Item[E]], state: ConsumerTransaction) -> list[Held]:
    """Return, as they now stand, the messages being replayed and any others of the batch's keys."""
    replayed = state.held.get([item.held.sequence for item in items if item.held])
    of_keys = state.held.of_keys({item.key for item in items if item.key})
    return sorted({*replayed, *of_keys}, key=lambda each: each.sequence)


def _item[E](record: Record, read: Understood[E], held: Held | None) -> Item[E]:
    if isinstance(read, Incoming):
        return Item(record, storable_key(read.key), read.version, read.event, held)
    key = held.key if held else storable_key((record.key or b"").decode(errors="backslashreplace"))
    return Item(record, key, None, read, held)
