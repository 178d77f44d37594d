"""In-memory versions of what a consumer reads and of what it stores."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, cast, overload

from attrs import evolve

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.ports import SourceError, StoredPositions
from dfo_trade_engine.consuming.records import Held, HoldKind, Partition, Record
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.testing.publisher import InMemoryBroker
from dfo_trade_engine.testing.stream import InMemoryStream, InMemoryStreamTransaction, Table, Tables


class InMemoryPositions:
    def __init__(self, tables: Tables) -> None:
        self._offsets: Table[Partition, int] = Table(tables, "positions")

    def get(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        return {partition: self._offsets.read().get(partition, 0) for partition in partitions}

    lock = get

    def save(self, positions: Mapping[Partition, int]) -> None:
        self._offsets.write().update(positions)


class InMemoryVersions:
    def __init__(self, tables: Tables) -> None:
        self._versions: Table[str, int] = Table(tables, "versions")

    def get(self, keys: Collection[str]) -> Mapping[str, int]:
        return self._versions.pick(keys)

    def advance(self, versions: Mapping[str, int], expected: Mapping[str, int]) -> bool:
        stored = self._versions.write()
        if any(stored.get(key) != expected.get(key) for key in versions):
            return False
        stored.update(versions)
        return True


class InMemoryHeld:
    def __init__(self, tables: Tables) -> None:
        self._messages: Table[int, Held] = Table(tables, "held")
        self._counters: Table[str, int] = Table(tables, "counters")

    def add(self, messages: Sequence[Held]) -> None:
        for message in messages:
            counters = self._counters.write()
            sequence = counters["held"] = counters.get("held", 0) + 1
            self._messages.write()[sequence] = evolve(message, sequence=sequence)

    def update(self, messages: Collection[Held]) -> None:
        stored = self._messages.write()
        stored.update({message.sequence: message for message in messages if message.sequence in stored})

    def remove(self, sequences: Collection[int]) -> None:
        for sequence in sequences:
            self._messages.write().pop(sequence, None)

    def get(self, sequences: Collection[int]) -> Sequence[Held]:
        return list(self._messages.pick(sorted(sequences)).values())

    def of_keys(self, keys: Collection[str]) -> Sequence[Held]:
        return self._where(lambda message: message.key in keys)

    def waiting_for(self, prerequisites: Collection[str], limit: int) -> Sequence[Held]:
        return self._where(lambda message: message.waits_for in prerequisites)[:limit]

    def due(self, now: datetime, limit: int) -> Sequence[Held]:
        due = sorted(
            (each.retry_at, each.sequence)
            for each in self._messages.read().values()
            if each.retry_at and each.retry_at <= now
        )
        return self.get([sequence for _, sequence in due[:limit]])

    def page(self, after: int, limit: int, kind: HoldKind | None = None) -> Sequence[Held]:
        return self._where(lambda message: message.sequence > after and kind in (None, message.kind))[:limit]

    def count(self, kind: HoldKind) -> int:
        return len(self._where(lambda message: message.kind == kind))

    def _where(self, wanted: Callable[[Held], bool]) -> list[Held]:
        return list(filter(wanted, self._messages.read().values()))


class InMemoryConsumerTransaction(InMemoryStreamTransaction):
    """To add a table, subclass it and set an attribute to `Table(tables, "its name")`."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.positions = InMemoryPositions(tables)
        self.versions = InMemoryVersions(tables)
        self.held = InMemoryHeld(tables)


def tables_of(stream: str, tables: Tables) -> Tables:
    """Return another stream's tables in the same transaction, as in `InMemoryHeld(tables_of("gate", tables))`."""
    name = f"stream {stream}"
    own = Tables(tables.committed.get(name, {}), writable=tables.writable)
    own.changed = tables.changed.setdefault(name, {table: dict(rows) for table, rows in own.committed.items()})
    return own


class InMemoryConsumerState[T: InMemoryConsumerTransaction](InMemoryStream[T]):
    """A `ConsumerRepo` whose transactions have the given parts."""

    @overload
    def __init__(self: InMemoryConsumerState[InMemoryConsumerTransaction], clock: Clock, stream: str = ...): ...
    @overload
    def __init__(self, clock: Clock, stream: str = ..., *, parts: Callable[[Tables], T]): ...
    def __init__(self, clock: Clock, stream: str = "consumer", *, parts: Any = InMemoryConsumerTransaction) -> None:
        super().__init__(stream, parts, clock)

    def work(self) -> AbstractContextManager[T]:
        return self.transaction(cast(Lease, self._latest))


class InMemorySource:
    """A `Source` that has all of its topics to itself. A new `place` for the broker makes them new incarnations."""

    def __init__(self, broker: InMemoryBroker, topics: Collection[str]) -> None:
        self._broker = broker
        self._topics = topics
        self._next: dict[Partition, int] = {}

    def poll(self, stored: StoredPositions, limit: int, wait_seconds: float) -> Sequence[Record]:
        partitions = self._partitions()
        if self._next.keys() != set(partitions):
            self._next = dict(stored(partitions))
        records: list[Record] = []
        for partition in partitions:
            start, messages = self._next[partition], self._broker.topics.get(partition.topic, [])
            if start > len(messages):
                self.rewind()
                raise SourceError(f"{partition.topic} ends before the stored position.")
            taken = messages[start : start + limit - len(records)]
            records += [Record(partition, at, key.encode(), value) for at, (_, key, value) in enumerate(taken, start)]
            self._next[partition] += len(taken)
        return records

    def rewind(self) -> None:
        self._next = {}

    def at_end(self) -> bool:
        return self._next == {each: len(self._broker.topics.get(each.topic, ())) for each in self._partitions()}

    def _partitions(self) -> list[Partition]:
        return [Partition(topic, self._broker.place, 0) for topic in self._topics]
