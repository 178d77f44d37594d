"""In-memory versions of what every stream stores: a lease, an outbox and alerts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count, islice
from threading import RLock
from typing import Any

from attrs import evolve

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.delivery.errors import LeaseLostError
from dfo_trade_engine.delivery.messages import Binding, Lease, Message, OutboxRow
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.operations.alerts import Alert

type Backup = Mapping[str, dict[Any, Any]]
"""Every table as some transaction committed it. Later ones copy a table before they change it."""


class Tables:
    """One transaction's view of the state."""

    def __init__(self, committed: Backup, *, writable: bool) -> None:
        self.committed = committed
        self.changed: dict[str, dict[Any, Any]] = {}
        self.writable = writable


class Table[K, V]:
    def __init__(self, tables: Tables, name: str) -> None:
        self._tables = tables
        self._name = name

    def read(self) -> Mapping[K, V]:
        return self._tables.changed.get(self._name, self._tables.committed.get(self._name, {}))

    def pick(self, keys: Iterable[K]) -> dict[K, V]:
        """Return the rows of those of the keys that have one."""
        rows = self.read()
        return {key: rows[key] for key in keys if key in rows}

    def write(self) -> dict[K, V]:
        if not self._tables.writable:
            raise StorageError("The transaction is read-only or has ended.")
        if self._name not in self._tables.changed:
            self._tables.changed[self._name] = dict(self.read())
        return self._tables.changed[self._name]


class InMemoryOutbox:
    def __init__(self, tables: Tables) -> None:
        self._rows: Table[int, OutboxRow] = Table(tables, "outbox")
        self._counters: Table[str, int] = Table(tables, "counters")
        self._bindings: Table[str, Binding] = Table(tables, "bindings")

    def append(self, messages: Sequence[Message]) -> None:
        if messages:
            rows, counters = self._rows.write(), self._counters.write()
            for sequence, message in enumerate(messages, counters.get("outbox", 0) + 1):
                rows[sequence] = OutboxRow(sequence, message)
            counters["outbox"] = sequence

    def head(self, limit: int) -> Sequence[OutboxRow]:
        return list(islice(self._rows.read().values(), limit))

    def last_sequence(self) -> int:
        return self._counters.read().get("outbox", 0)

    def remove(self, rows: Sequence[OutboxRow]) -> None:
        for row in rows:
            self._rows.write().pop(row.sequence, None)

    def clear(self) -> None:
        self._rows.write().clear()

    def bindings(self) -> Mapping[str, Binding]:
        return dict(self._bindings.read())

    def bind(self, bindings: Mapping[str, Binding]) -> None:
        stored = self._bindings.write()
        stored.clear()
        stored.update({topic: evolve(binding, position=dict(binding.position)) for topic, binding in bindings.items()})


class InMemoryAlerts:
    def __init__(self, tables: Tables) -> None:
        self._alerts: Table[tuple[str, str], Alert] = Table(tables, "alerts")

    def all(self) -> Sequence[Alert]:
        return sorted(self._alerts.read().values(), key=lambda alert: (alert.since, alert.kind, alert.subject))

    def open(self, alert: Alert) -> None:
        alerts, key = self._alerts.write(), (alert.kind, alert.subject)
        alerts[key] = evolve(alerts.get(key, alert), message=alert.message)

    def close(self, kind: str, subject: str) -> None:
        self._alerts.write().pop((kind, subject), None)


class InMemoryStreamTransaction:
    def __init__(self, tables: Tables) -> None:
        self.outbox = InMemoryOutbox(tables)
        self.alerts = InMemoryAlerts(tables)


class InMemoryStream[T]:
    """A `StreamRepo` whose transactions have the given parts, such as `InMemoryStreamTransaction`.

    Nothing renews the lease, so advancing the clock past it plays a holder that was paused.
    """

    def __init__(self, stream: str, parts: Callable[[Tables], T], clock: Clock, lease_seconds: float = 60) -> None:
        self._stream = stream
        self._parts = parts
        self._clock = clock
        self._term = timedelta(seconds=lease_seconds)
        self._fences = count(1)
        self._latest: Lease | None = None
        self._expires_at: datetime | None = None
        self._committed: Backup = {}
        self._one_writer = RLock()
        self._writing = False

    @contextmanager
    def lease(self) -> Iterator[Lease | None]:
        now = self._clock()
        if self._writing or (self._expires_at is not None and now < self._expires_at):
            yield None
            return
        self._latest = lease = Lease(stream=self._stream, fence=next(self._fences))
        self._expires_at = now + self._term
        try:
            yield lease
        finally:
            if self._latest == lease:
                self._expires_at = None

    @contextmanager
    def transaction(self, lease: Lease) -> Iterator[T]:
        if lease != self._latest:
            raise LeaseLostError(f"Another process has taken the lease of {self._stream}.")
        with self._one_writer:
            if self._writing:
                raise StorageError("Transactions do not nest.")
            tables = Tables(self._committed, writable=True)
            self._writing = True
            try:
                yield self._parts(tables)
                self._committed = {**tables.committed, **tables.changed}
            finally:
                self._writing = tables.writable = False

    @contextmanager
    def reading(self) -> Iterator[T]:
        yield self._parts(Tables(self._committed, writable=False))

    def backup(self) -> Backup:
        return self._committed

    def restore(self, backup: Backup) -> None:
        """Go back to a backup, or with `{}` to an empty database. Whoever holds the lease loses it."""
        self._committed = backup
        self._latest = self._expires_at = None
