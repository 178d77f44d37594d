"""The few ways in which a check asks ICE, each of bounded cost."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import batched, pairwise

from attrs import frozen

from dfo_trade_engine.clock import EARLIEST, LATEST
from dfo_trade_engine.feed.domain.ledger.windows import Search, Span
from dfo_trade_engine.feed.domain.mapping.leg import RawLeg
from dfo_trade_engine.feed.ports import IcePort, Refusal, ReplyTooLargeError
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.identifiers import IceLegId

_SAMPLING_SEARCHES = 40
_LOOK_BACK = [timedelta(minutes=15) * 4**power for power in range(10)]
ANY_ZONE = timedelta(hours=27)
"""No two zones are this far apart."""


@frozen(kw_only=True)
class Probe:
    ice: IcePort
    settings: FeedSettings

    def between(self, start: datetime, end: datetime) -> set[IceLegId] | None:
        """Search as a poll would. None stands for more ids than one reply may hold."""
        return self._search(self.span(start, end))

    def span(self, start: datetime, end: datetime) -> Span:
        return Span.covering(start, end, self.settings.mapping.timezone)

    def newest(self, now: datetime, most: int) -> list[IceLegId]:
        """Return about the latest ids, looking further and further back until there are enough."""
        edges = [LATEST, now + ANY_ZONE, now, *(now - each for each in _LOOK_BACK), EARLIEST]
        pending = [self.span(start, end) for end, start in pairwise(edges)][::-1]
        found: dict[IceLegId, None] = {}
        for _ in range(_SAMPLING_SEARCHES):
            if not pending or len(found) >= most:
                break
            span = pending.pop()
            if (listed := self._search(span)) is None:
                pending += span.halves() or ()
            else:
                # In order, so that the legs of one trade stay together when the list is cut.
                found |= dict.fromkeys(sorted(listed, reverse=True))
        return list(found)[:most]

    def fetch(self, leg_ids: Sequence[IceLegId], batch_size: int) -> tuple[list[RawLeg], list[Refusal]]:
        legs: list[RawLeg] = []
        refusals = []
        for reply in self.ice.fetch(batched(leg_ids, batch_size)):
            if isinstance(reply, Refusal):
                refusals.append(reply)
            else:
                legs += reply
        return legs, refusals

    def _search(self, span: Span) -> set[IceLegId] | None:
        try:
            return set(self.ice.search(Search(updated=span.padded(), books=self.settings.books)))
        except ReplyTooLargeError:
            return None
