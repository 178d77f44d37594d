"""An instrument on its way through the gateway, and the file that carries it."""

from datetime import datetime
from typing import Literal, NamedTuple

from attrs import frozen

type Mode = Literal["shadow", "live"]

STREAMS: dict[Mode, str] = {"shadow": "quantum-shadow", "live": "quantum-live"}
"""Each mode reads the whole topic for itself, so that what was only shadowed does not count as sent."""

type EntryState = Literal["queued", "filed", "history", "held", "failed", "dead", "replayed", "discarded", "superseded"]
type FileState = Literal[
    "fixed", "staged", "uploaded", "withdrawn", "failed", "to-retry", "retried", "to-settle", "settled"
]


class QueueEntry(NamedTuple):
    """A message as it was read. Its sequence is its place in the order, which it keeps however long it is held."""

    sequence: int
    key: str
    record: str
    incarnation: str
    offset: int
    value: bytes


@frozen(kw_only=True)
class QxtFile:
    number: int
    name: str
    state: FileState
    first: int
    last: int
    """With `first`, the range of sequences that its entries lie in."""
    instruments: int
    cut_at: datetime
    staged_as: str | None = None
    """The temporary file that was complete. Nothing ever writes to that name again."""
    place: str | None = None


@frozen(kw_only=True)
class DeliveryStatus:
    """What became of one change to a record."""

    mode: Mode
    record: str
    idempotency_key: str
    state: EntryState
    file: str | None
    file_state: FileState | None
    """`uploaded` is not imported: it says only that Quantum has not refused the file so far."""
