"""What really happened in ICE, and what landed on the topics."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from attrs import frozen

from dfo_sandbox.ice import Book, Counterparty
from dfo_sandbox.ice.legs import decode


class LegState(NamedTuple):
    leg_id: int
    leg: Mapping[str, Any] | None
    """As GetTrades gives it, or None for a deletion."""
    since: datetime


class Record(NamedTuple):
    key: str
    value: bytes
    landed: datetime | None = None
    """On the clock of `LegState.since`. Where it is known, a deletion must have happened before it."""


@frozen(kw_only=True)
class History:
    """A run that has settled, under the default mapping settings. Only the order within a leg or a key matters."""

    zone: str
    states: Sequence[LegState]
    directories: Sequence[Sequence[Counterparty]]
    """Every state of the directory, oldest first."""
    updates: Sequence[Record]
    failures: Sequence[Record]
    ended: datetime
    fault_free: bool
    """There was no crash, failed delivery or lost lease, so nothing may be repeated."""
    compacted: bool = False
    """Versions may be missing, but never a key's last."""
    wiped_updates: Sequence[Record] = ()
    wiped_failures: Sequence[Record] = ()
    """What the topics held before they were lost. Consumers saw it, so versions must carry on from it."""
    unreadable: Collection[int] = ()
    """Legs that ICE still refuses to return at the end."""


class Recorder:
    """Keeps the past of a sandbox `Book`. Call `note` after every change to it."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._bodies: dict[int, bytes] = {}
        self._states: list[LegState] = []
        self._directories: list[list[Counterparty]] = []
        self.note()

    def note(self) -> None:
        before, self._bodies = self._bodies, self._book.bodies(self._book.leg_ids())
        now = self._book.clock()
        self._states += [LegState(leg_id, None, now) for leg_id in before.keys() - self._bodies.keys()]
        self._states += [
            LegState(leg_id, decode(body), now) for leg_id, body in self._bodies.items() if before.get(leg_id) != body
        ]
        if self._directories[-1:] != [directory := self._book.counterparties()]:
            self._directories.append(directory)

    def history(self, **rest: Any) -> History:
        """Return the history so far, given `updates`, `failures`, `fault_free` and any optional field."""
        self.note()
        return History(
            zone=self._book.zone.key,
            states=list(self._states),
            directories=list(self._directories),
            ended=self._book.clock(),
            **rest,
        )
