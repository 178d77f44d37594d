"""A change to one row of another system's database, as a handler is given it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from attrs import frozen

from dfo_trade_engine.consuming.ports import Versions
from dfo_trade_engine.identifiers import storable_key

type Operation = Literal["create", "update", "delete", "snapshot"]


@frozen(kw_only=True)
class RowChange:
    table: str
    """Our name for the table, whatever the database calls it. The same goes for columns."""
    id: str
    operation: Operation
    """A snapshot row says how things stand: it is an upsert, and not something that has just happened."""
    values: Mapping[str, Any]
    """The row after the change, and nothing for a deletion. NULL is None. A column left out is unchanged."""
    position: int | None
    """In the database's log. It orders the changes of one row, and says nothing across rows."""
    committed_at: datetime | None
    """For a snapshot row, when it was read. A tombstone has none."""

    @property
    def key(self) -> str:
        return f"{self.table}:{self.id}"


def without_stale_snapshots(changes: Sequence[RowChange], versions: Versions) -> Sequence[RowChange]:
    """Drop each snapshot row that an earlier batch has overtaken, as happens when a dead letter is replayed.

    The kit cannot do it, since snapshot rows have a series of versions of their own. Call it first in a handler.
    """
    snapshots = {storable_key(change.key) for change in changes if change.operation == "snapshot"}
    if not snapshots:
        return changes
    streamed = versions.get(snapshots)
    kept: list[RowChange] = []
    for change in reversed(changes):
        key = storable_key(change.key)
        if change.operation != "snapshot":
            snapshots.discard(key)
        elif key in snapshots and change.position is not None and change.position < streamed.get(key, 0):
            continue
        kept.append(change)
    return kept[::-1]
