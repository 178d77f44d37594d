"""Tells an onlooker of each answer from ICE, since throttling can make one slice take many long waits."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing

from attrs import frozen

from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.feed.domain.mapping.leg import RawLeg
from dfo_trade_engine.feed.ports import IcePort, Refusal
from dfo_trade_engine.identifiers import IceLegId


@frozen
class WatchedIce:
    _ice: IcePort
    _beat: Callable[[], None]

    @property
    def source(self) -> str:
        return self._ice.source

    def search(self, search: Search) -> Sequence[IceLegId]:
        self._beat()
        return self._ice.search(search)

    def fetch(self, batches: Iterable[Sequence[IceLegId]]) -> Generator[Sequence[RawLeg] | Refusal]:
        with closing(self._ice.fetch(batches)) as replies:
            for reply in replies:
                self._beat()
                yield reply
