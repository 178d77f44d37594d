"""What the gateway needs from Quantum's side and from its database."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.treasury.gateway.records import EntryState, FileState, QueueEntry, QxtFile


class ChannelError(DfoError):
    """The folder cannot be reached. The call may or may not have taken effect."""


class Channel(Protocol):
    """A folder with `errors` beside its files. Every call has a deadline, and fails with `ChannelError` or
    `SettingsError`."""

    @property
    def place(self) -> str:
        """Tells this folder from any other, and holds no secret."""

    def write(self, name: str, content: bytes) -> None:
        """Return once the whole file is there. The name may start with one subfolder, which is made if need be."""

    def read(self, name: str) -> bytes | None:
        """Return None if there is no such file."""

    def rename(self, old: str, new: str) -> None:
        """Make the whole file appear under its new name. Do nothing if the folder is there and the file is not."""

    def remove(self, name: str) -> None:
        """Remove the file, if it is there."""

    def names(self) -> Collection[str]: ...

    def errors(self) -> Collection[str]:
        """Return the names of the files that Quantum has refused."""


class Entries(Protocol):
    """Every instrument read. Each query returns them in order."""

    def known(self, keys: Collection[str]) -> Mapping[str, tuple[int, str, EntryState]]:
        """Return the sequence, record and state of those of the idempotency keys that were read before."""

    def last_sequence(self) -> int: ...

    def add(self, entries: Sequence[QueueEntry], /) -> None: ...

    def page(self, state: EntryState, after: int, limit: int) -> Sequence[QueueEntry]: ...

    def of_file(self, file: QxtFile) -> Sequence[QueueEntry]: ...

    def last_filed(self, records: Collection[str]) -> Mapping[str, int]:
        """Return the highest sequence in state `filed` of those of the records that have one."""

    def move(self, sequences: Collection[int], old: EntryState, new: EntryState, file: int | None = None) -> int:
        """Change the state and file of those that are still in the old state. Return how many."""

    def requeue(self, state: EntryState) -> int: ...

    def count(self, state: EntryState) -> int: ...


class Files(Protocol):
    """Each query returns files in order."""

    def last_number(self) -> int: ...

    def add(self, file: QxtFile, content: bytes) -> None: ...

    def last_staged(self, before: int | None = None) -> int:
        """Return the highest number of a file that was ever staged, or 0."""

    def restore(self, file: QxtFile) -> None:
        """Store the file without its content, in place of any of its number."""

    def save(self, file: QxtFile) -> None: ...

    def move(self, file: QxtFile, new: FileState) -> bool:
        """Change the state, unless another has since the file was read. Say whether it was changed."""

    def content(self, file: QxtFile) -> bytes: ...

    def named(self, names: Collection[str]) -> Sequence[QxtFile]: ...

    def in_states(self, *states: FileState) -> Sequence[QxtFile]: ...

    def count(self, state: FileState) -> int: ...

    def cut_over(self) -> datetime | None: ...

    def set_cut_over(self, moment: datetime) -> None: ...


class GatewayTransaction(ConsumerTransaction, Protocol):
    @property
    def entries(self) -> Entries: ...
    @property
    def files(self) -> Files: ...
