"""Decides where the topics' records are decoded."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from itertools import groupby
from typing import Any, TypeVar

from dfo_runner.stages import in_process
from dfo_trade_engine.stages import in_turn

B = TypeVar("B")

_BACKLOG = 1_000
_BATCHES_REMEMBERED = 10
"""A backlog has its short batches too."""


def in_process_while_behind(work: Callable[[Any], B], items: Iterable[Any]) -> Generator[B]:
    """A second process speeds a backlog, but would hold each batch of a trickle until the next was fetched."""
    sizes: deque[int] = deque(maxlen=_BATCHES_REMEMBERED)

    def is_behind(batch: Sized) -> bool:
        sizes.append(len(batch))
        return max(sizes) >= _BACKLOG

    for behind, batches in groupby(items, is_behind):
        stage = in_process if behind else in_turn
        yield from stage(work, batches)
