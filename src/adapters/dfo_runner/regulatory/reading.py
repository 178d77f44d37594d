"""Decides where the topics' records are decoded."""

from collections.abc import Callable, Generator, Iterable
from itertools import chain
from typing import Any, TypeVar

from dfo_runner.stages import in_process

B = TypeVar("B")

_BACKLOG = 1_000


def in_process_once_behind(work: Callable[[Any], B], items: Iterable[Any]) -> Generator[B]:
    """Starting a process holds reading up for a moment, so only a backlog does it, and never a trickle."""
    remaining = iter(items)
    for batch in remaining:
        if len(batch) >= _BACKLOG:
            yield from in_process(work, chain([batch], remaining))
            return
        yield work(batch)
