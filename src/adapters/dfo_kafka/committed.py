"""Reads what is committed in a stretch of a partition.

A `read_committed` consumer cannot: it stops at the first open transaction, such as the one a killed publisher
leaves, and so hides any committed message behind it. This reads the log as it is and follows the markers.
"""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from attrs import define

from dfo_kafka.cluster import Cluster


def committed_values(
    cluster: Cluster, topic: str, partition: int, offsets: range, settled_by: float
) -> Iterator[bytes]:
    """Yield the committed values at the offsets, in order.

    A commit returns just before its markers are written, so a transaction that looks open has until
    `settled_by`, on the monotonic clock, to end.
    """
    log = _Log(offsets)
    offset = offsets.start
    while offset < offsets.stop and (batches := cluster.fetch(topic, partition, offset, offsets.stop)):
        offset = log.add(batches)
        yield from log.take_decided()
    while log.undecided:
        patience = max(settled_by - time.monotonic(), 0)
        if batches := cluster.fetch(topic, partition, offset, offsets.stop, patience):
            offset = log.add(batches)
        if not batches or not patience:
            log.abandon_undecided()
        yield from log.take_decided()


@define
class _Transaction:
    committed: bool | None


class _Log:
    """Holds batches back until every transaction up to them has ended."""

    def __init__(self, offsets: range) -> None:
        self._offsets = offsets
        self._held: deque[tuple[_Transaction, Any]] = deque()
        self.undecided: dict[int, _Transaction] = {}

    def add(self, batches: list[Any]) -> int:
        """Return the offset after the batches."""
        for batch in batches:
            if batch.is_control_batch:
                # Compaction empties a marker only once its transaction has no record left.
                marker = next(iter(batch), None)
                if transaction := self.undecided.pop(batch.producer_id, None):
                    transaction.committed = marker is not None and marker.commit
            elif batch.base_offset < self._offsets.stop:
                self._held.append((self._transaction_of(batch), batch))
        return int(batches[-1].next_offset)

    def abandon_undecided(self) -> None:
        while self.undecided:
            self.undecided.popitem()[1].committed = False

    def take_decided(self) -> Iterator[bytes]:
        while self._held and self._held[0][0].committed is not None:
            transaction, batch = self._held.popleft()
            if transaction.committed:
                yield from (
                    record.value for record in batch if record.offset in self._offsets and record.value is not None
                )

    def _transaction_of(self, batch: Any) -> _Transaction:
        if not batch.is_transactional:
            return _Transaction(committed=True)
        return self.undecided.setdefault(batch.producer_id, _Transaction(committed=None))
