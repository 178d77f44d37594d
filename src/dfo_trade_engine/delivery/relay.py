"""Moves a stream's outbox to its destination."""

from collections.abc import Callable, Mapping, Sequence

from attrs import Factory, evolve, frozen

from dfo_trade_engine.delivery.messages import Binding, Lease, OutboxRow, Position
from dfo_trade_engine.delivery.ports import EventPublisher, Outbox, StreamRepo

RUN_ROWS = 10_000
RUN_BYTES = 16_000_000


def next_run(outbox: Outbox) -> Sequence[OutboxRow]:
    """Return the rows that the relay sends next, and so the only ones that may have been sent already."""
    return run_of(outbox.head(RUN_ROWS))


def run_of(rows: Sequence[OutboxRow]) -> Sequence[OutboxRow]:
    """Return the rows to publish together: the oldest ones, at most one for each key.

    A run may be repeated after a crash. With two versions of a key in it, the repeat would put the older
    after the newer.
    """
    keys: set[tuple[str, str]] = set()
    size = 0
    for count, (_, (topic, key, value)) in enumerate(rows):
        if (topic, key) in keys or size >= RUN_BYTES:
            return rows[:count]
        keys.add((topic, key))
        size += len(value)
    return rows


@frozen(kw_only=True)
class Relay:
    repo: StreamRepo
    publisher: EventPublisher
    lease: Lease
    checks_at_next_claim: list[Callable[[], None]] = Factory(list)
    """Nothing is sent until these have passed with every other publisher shut out."""

    def drain(self, should_stop: Callable[[], bool] = lambda: False) -> int:
        """Deliver, in order, at least what was in the outbox at the call. Return the number of messages.

        It reads the outbox again only after a full read, so it does not chase a trickle of appends.
        `should_stop` is asked after each run.
        """
        with self.repo.transaction(self.lease) as transaction:
            if not transaction.outbox.head(1):
                return 0
        delivered = 0
        with self.publisher.claim(self.lease):
            for check in self.checks_at_next_claim:
                check()
            self.checks_at_next_claim.clear()
            while True:
                # Read after the claim: a lease that is still ours now means that any successor claims after us.
                with self.repo.transaction(self.lease) as transaction:
                    waiting = transaction.outbox.head(RUN_ROWS)
                delivered += self._deliver(waiting, should_stop)
                if len(waiting) < RUN_ROWS or should_stop():
                    return delivered

    def _deliver(self, rows: Sequence[OutboxRow], should_stop: Callable[[], bool]) -> int:
        delivered = 0
        while run := run_of(rows[delivered:]):
            ends = self.publisher.publish([row.message for row in run])
            delivered += len(run)
            # Removed last, so a crash repeats the run instead of losing it.
            with self.repo.transaction(self.lease) as transaction:
                outbox = transaction.outbox
                outbox.remove(run)
                outbox.bind(_advanced(outbox.bindings(), ends))
            if should_stop():
                break
        return delivered


def _advanced(bindings: Mapping[str, Binding], ends: Mapping[str, Position]) -> dict[str, Binding]:
    return {
        topic: evolve(binding, position=_furthest(binding.position, ends.get(topic, {})))
        for topic, binding in bindings.items()
    }


def _furthest(recorded: Position, end: Position) -> Position:
    """A position never goes back. If a topic was lost during the run, that is how the next run finds out."""
    return {**recorded, **{partition: max(offset, recorded.get(partition, 0)) for partition, offset in end.items()}}
