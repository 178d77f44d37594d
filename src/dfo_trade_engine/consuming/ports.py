"""What a consumer needs from its topics and from its database."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

from dfo_trade_engine.consuming.records import Held, HoldKind, Partition, Record
from dfo_trade_engine.delivery.ports import Outbox, StreamRepo
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.operations.alerts import Alerts

type StoredPositions = Callable[[Collection[Partition]], Mapping[Partition, int]]


class SourceError(DfoError):
    """The topics cannot be read."""


class Source(Protocol):
    """Reads the committed messages of some topics, sharing their partitions with the stream's other processes.

    It keeps no position of its own: it begins each partition that it is given at the stored position.
    Every call has a deadline, and fails with `SourceError` or `SettingsError`.
    """

    def poll(self, stored: StoredPositions, limit: int, wait_seconds: float) -> Sequence[Record]:
        """Return the next records as soon as there are any, in order within each partition.

        Calling it again says that the records before are safely stored.
        """

    def rewind(self) -> None:
        """Go back to the stored positions, since the last records were not stored."""

    def at_end(self) -> bool:
        """Say whether everything committed to this process's partitions before this call has been returned."""


class Positions(Protocol):
    """For each partition, the offset from which to go on. One never stored is at 0."""

    def get(self, partitions: Collection[Partition]) -> Mapping[Partition, int]: ...

    def lock(self, partitions: Collection[Partition]) -> Mapping[Partition, int]:
        """Like `get`, but other transactions that lock one of the partitions wait until this one ends."""

    def save(self, positions: Mapping[Partition, int]) -> None: ...


class Versions(Protocol):
    """The highest version handled of each key."""

    def get(self, keys: Collection[str]) -> Mapping[str, int]:
        """Return the versions of those of the keys that have one."""

    def advance(self, versions: Mapping[str, int], expected: Mapping[str, int]) -> bool:
        """Store the versions, and make other transactions that advance one of the keys wait for this one.

        Return False if another has changed one of them from what `get` gave. The caller then rolls back.
        """


class HeldMessages(Protocol):
    """Each query returns messages in the order of their sequence."""

    def add(self, messages: Sequence[Held]) -> None:
        """Store the messages behind all others, giving each a higher sequence than any before."""

    def update(self, messages: Collection[Held]) -> None:
        """Replace the stored messages that have the same sequence."""

    def remove(self, sequences: Collection[int]) -> None: ...

    def get(self, sequences: Collection[int]) -> Sequence[Held]: ...

    def of_keys(self, keys: Collection[str]) -> Sequence[Held]: ...

    def waiting_for(self, prerequisites: Collection[str], limit: int) -> Sequence[Held]: ...

    def due(self, now: datetime, limit: int) -> Sequence[Held]:
        """Return messages whose `retry_at` has come, choosing the longest overdue if there are too many."""

    def page(self, after: int, limit: int, kind: HoldKind | None = None) -> Sequence[Held]: ...

    def count(self, kind: HoldKind) -> int: ...


class ConsumerTransaction(Protocol):
    @property
    def positions(self) -> Positions: ...
    @property
    def versions(self) -> Versions: ...
    @property
    def held(self) -> HeldMessages: ...
    @property
    def alerts(self) -> Alerts: ...
    @property
    def outbox(self) -> Outbox: ...


class ConsumerRepo[T: ConsumerTransaction](StreamRepo[T], Protocol):
    """A `StreamRepo` that any number of processes may also write to without the lease."""

    def work(self) -> AbstractContextManager[T]:
        """Commit all of the block's writes or none.

        A value or a constraint that the database refuses raises `InputError`: the message is at fault.
        Anything else that goes wrong in the database raises `StorageError`.
        """
