"""Lets the stages of a job overlap, where the caller has threads or processes to give. The core has none."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from dfo_trade_engine.errors import DfoError


class OrderedMap(Protocol):
    def __call__[A, B](self, work: Callable[[A], B], items: Iterable[A]) -> Generator[B]:
        """Yield the result for each item in order. Unless the work is pure, work on one at a time.

        Draw on `items` in the calling thread, a few ahead at most. Once closed, leave no work running.
        """


def in_turn[A, B](work: Callable[[A], B], items: Iterable[A]) -> Generator[B]:
    """The stage that overlaps nothing."""
    yield from map(work, items)


def through[A, B, K](stage: OrderedMap, work: Callable[[A], B], items: Iterable[tuple[K, A]]) -> Generator[tuple[K, B]]:
    """Put the second of each pair through the stage, and yield the first with the result."""
    labels: deque[K] = deque()

    def inputs(pairs: Iterable[tuple[K, A]]) -> Iterator[A]:
        for label, item in pairs:
            labels.append(label)
            yield item

    with failing_last(items) as pairs, closing(stage(work, inputs(pairs))) as results:
        for result in results:
            yield labels.popleft(), result


@contextmanager
def failing_last[A](items: Iterable[A]) -> Iterator[Iterator[A]]:
    """End the items at a `DfoError`, and raise it after the block, which can so finish what it drew ahead."""
    failures: list[DfoError] = []

    def until_failure() -> Iterator[A]:
        try:
            yield from items
        except DfoError as error:
            failures.append(error)

    yield until_failure()
    if failures:
        raise failures[0]
