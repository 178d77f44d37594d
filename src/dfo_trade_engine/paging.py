"""Walks a store of any size in bounded memory."""

from collections.abc import Callable, Iterator, Sequence

PAGE = 2_000


def pages[T, K](
    read: Callable[[K, int], Sequence[T]], start: K, key: Callable[[T], K], size: int = PAGE
) -> Iterator[Sequence[T]]:
    """Yield what `read(after, size)` gives, going on from the key of each page's last item until one is empty."""
    after = start
    while page := read(after, size):
        yield page
        after = key(page[-1])
