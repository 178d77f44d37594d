"""Fetches selected legs and accounts for every id."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import batched, chain, groupby, islice

from attrs import frozen

from dfo_trade_engine.feed.domain.ledger.windows import Span
from dfo_trade_engine.feed.domain.mapping.leg import EncodedLeg, RawLeg
from dfo_trade_engine.feed.domain.mapping.values import read_ice_id
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ice.search import Lister
from dfo_trade_engine.feed.ice.selection import Selection
from dfo_trade_engine.feed.ports import IceError, Refusal
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.stages import failing_last

type _Exchange = tuple[Sequence[IceLegId], Sequence[RawLeg] | Refusal]

_WITNESSES = 3
_LEFT_OUT = "GetTrades leaves out legs that SearchTrades lists"


@frozen(kw_only=True)
class Fetched:
    """Each selected id is in exactly one of the three."""

    selection: Selection
    legs: Mapping[IceLegId, RawLeg]
    withheld: frozenset[IceLegId]
    """Still listed, but ICE will not return them."""
    absent: frozenset[IceLegId]
    """Not returned, and not known to be listed."""


class Fetcher:
    def __init__(self, feed: Feed, lister: Lister) -> None:
        self._feed = feed
        self._lister = lister
        self._lately_returned: list[IceLegId] = []

    def read(self, selections: Iterable[Selection]) -> Generator[Fetched]:
        """Yield the legs of each selection in order, while those of the next are on their way."""
        slices = (part for selection in selections for part in selection.split(self._feed.settings.slice_size))
        with failing_last(slices) as chosen:
            for has_legs, group in groupby(chosen, lambda selection: bool(selection.leg_ids)):
                if has_legs:
                    yield from self._pipeline(group)
                else:
                    yield from (self._account_for(selection, []) for selection in group)

    def _pipeline(self, selections: Iterable[Selection]) -> Iterator[Fetched]:
        asked: deque[tuple[Selection, Sequence[IceLegId]]] = deque()

        def batches() -> Iterator[Sequence[IceLegId]]:
            for selection in selections:
                for batch in batched(selection.leg_ids, self._feed.settings.batch_size):
                    asked.append((selection, batch))
                    yield batch

        exchanges: list[_Exchange] = []
        with closing(self._feed.ice.fetch(batches())) as replies:
            for reply in replies:
                selection, batch = asked.popleft()
                exchanges.append((batch, reply))
                if batch[-1] == selection.leg_ids[-1]:
                    yield self._account_for(selection, exchanges)
                    exchanges = []
        if asked or exchanges:
            raise IceError("The ICE port ended without a reply to every batch.")

    def _account_for(self, selection: Selection, exchanges: list[_Exchange]) -> Fetched:
        legs = self._insist(exchanges)
        missing = frozenset(selection.leg_ids) - legs.keys()
        withheld = frozenset[IceLegId]()
        if selection.listing and missing & selection.listing.leg_ids:
            # Most likely they were deleted after the search.
            again = self._lister.slices(selection.listing.span, len(selection.listing.leg_ids) * 2)
            withheld = withheld.union(*(missing & listing.leg_ids for listing in again))
        if withheld and not legs:
            self._require_a_witness(_LEFT_OUT, missing)
        return Fetched(selection=selection, legs=legs, withheld=withheld, absent=frozenset(missing - withheld))

    def _insist(self, exchanges: list[_Exchange]) -> dict[IceLegId, RawLeg]:
        """Halve what ICE refuses and ask again for what it leaves out, until an id has failed twice."""
        legs: dict[IceLegId, RawLeg] = {}
        fruitless: set[IceLegId] = set()
        while exchanges:
            again: list[Sequence[IceLegId]] = []
            count_before, refusal = len(legs), None
            for batch, reply in exchanges:
                if isinstance(reply, Refusal):
                    refusal, returned = reply, {}
                else:
                    returned = _by_id(reply, batch)
                legs |= returned
                if returned:
                    self._lately_returned = list(islice(returned, _WITNESSES))
                    again.append([leg_id for leg_id in batch if leg_id not in returned])
                elif reply is refusal and len(batch) > 1:
                    again += batch[: len(batch) // 2], batch[len(batch) // 2 :]
                elif not fruitless.issuperset(batch):
                    fruitless.update(batch)
                    again.append(batch)
            if refusal and len(legs) == count_before:
                self._require_a_witness(refusal.reason, fruitless)
            exchanges = self._ask([batch for batch in again if batch])
        return legs

    def _require_a_witness(self, reason: str, unfit: Iterable[IceLegId]) -> None:
        """Blame a leg only while ICE returns some other. Otherwise the fault is ICE's."""
        tried = set(unfit)
        newest, oldest = self._listed_legs(newest_first=True), self._listed_legs(newest_first=False)
        for candidates in (self._lately_returned, self._known_legs(), newest, oldest):
            for leg_id in islice((each for each in candidates if each not in tried), _WITNESSES):
                tried.add(leg_id)
                [(batch, reply)] = self._ask([[leg_id]])
                if not isinstance(reply, Refusal) and _by_id(reply, batch):
                    self._lately_returned = [leg_id]
                    return
        raise IceError(f"ICE returns no legs at all: {reason}")

    def _known_legs(self) -> Iterator[IceLegId]:
        with self._feed.repo.reading() as state:
            newest = state.sightings.newest(10 * _WITNESSES)
        yield from newest

    def _listed_legs(self, *, newest_first: bool) -> Iterator[IceLegId]:
        all_time, most = Span.all_time(self._feed.zone), self._feed.settings.slice_size
        listings = self._lister.slices(all_time, most, newest_first=newest_first)
        return chain.from_iterable(map(_far_apart, (sorted(listing.leg_ids) for listing in listings)))

    def _ask(self, batches: Sequence[Sequence[IceLegId]]) -> list[_Exchange]:
        return list(zip(batches, self._feed.ice.fetch(batches), strict=True)) if batches else []


def _far_apart(leg_ids: list[IceLegId]) -> list[IceLegId]:
    """Neighbouring ids are of one package, and tend to be bad together."""
    return [*leg_ids[:: len(leg_ids) // 2 + 1], *reversed(leg_ids)]


def _by_id(reply: Sequence[RawLeg], asked: Sequence[IceLegId]) -> dict[IceLegId, RawLeg]:
    """Keep the legs that were asked for. One that comes in two different states counts as left out."""
    legs: dict[int, RawLeg] = {}
    in_doubt = set()
    for leg in reply:
        try:
            leg_id = leg.leg_id if isinstance(leg, EncodedLeg) else read_ice_id(leg["tradeLegId"])
        except KeyError, TypeError, ValueError:
            continue
        if legs.setdefault(leg_id, leg) is not leg and legs[leg_id] != leg:
            in_doubt.add(leg_id)
    return {leg_id: legs[leg_id] for leg_id in asked if leg_id in legs and leg_id not in in_doubt}
