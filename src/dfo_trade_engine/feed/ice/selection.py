"""A use case only chooses which legs to read. This is how it says so."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched

from attrs import evolve, frozen

from dfo_trade_engine.feed.ice.search import Listing
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.identifiers import IceLegId


@frozen(kw_only=True)
class Selection:
    """Legs to read, and to decide on in one transaction."""

    leg_ids: Sequence[IceLegId]
    listing: Listing | None = None
    """The search behind the choice, if there was one."""
    is_window: bool = False
    sweep: int | None = None
    bookmark: Callable[[FeedTransaction], None] | None = None
    """Saves the use case's place, in the same transaction as the legs."""

    def split(self, most: int) -> Iterator[Selection]:
        """Cut it down to size. The place is saved only with the last part."""
        *first, last = list(batched(self.leg_ids, most)) or [()]
        for part in first:
            yield evolve(self, leg_ids=part, bookmark=None)
        yield evolve(self, leg_ids=last)
