"""ICE and its counterparty directory, in memory."""

from collections.abc import Generator, Iterable, Sequence
from copy import deepcopy
from datetime import datetime, tzinfo
from typing import Any

from attrs import define, field

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.feed.domain.ledger.windows import Search, Span
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.domain.mapping.leg import ParsedLeg, RawLeg
from dfo_trade_engine.feed.ports import IceError, Refusal
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.testing.builders import A_CLIENT, A_LIQUIDITY_PROVIDER, changed


@define(slots=False, eq=False)
class InMemoryIce:
    """An `IcePort` that, like ICE, holds only the latest state of each leg. Set an attribute to make it misbehave."""

    clock: Clock
    zone: tzinfo
    source: str = field(default="ice.test", kw_only=True)
    cap: int | None = field(default=None, kw_only=True)
    """A search silently returns no more ids than this."""
    exclusive_bounds: bool = field(default=False, kw_only=True)
    refuses_deleted: bool = field(default=False, kw_only=True)
    """A batch with an id that ICE does not hold is refused. Otherwise the reply leaves that leg out."""
    refused: set[int] = field(factory=set, kw_only=True)
    """A batch with one of these ids is refused."""
    hidden: set[int] = field(factory=set, kw_only=True)
    """These legs can be fetched, but no search lists them."""
    down: bool = field(default=False, kw_only=True)

    legs: dict[IceLegId, dict[str, Any]] = field(factory=dict, init=False, repr=False)
    searches: list[Search] = field(factory=list, init=False, repr=False)
    fetches: list[list[IceLegId]] = field(factory=list, init=False, repr=False)
    _stamps: dict[IceLegId, datetime] = field(factory=dict, init=False, repr=False)

    def put(self, leg: ParsedLeg, *, stamp: bool = True) -> IceLegId:
        """Add or replace a leg. Unless `stamp` is false, its `lastUpdateTime` becomes the present second.

        A leg whose own `lastUpdateTime` is unreadable is listed under the time when it was put.
        """
        leg_id = IceLegId(int(leg["tradeLegId"]))
        now = self.clock().astimezone(self.zone).replace(tzinfo=None, microsecond=0)
        self.legs[leg_id] = changed(leg, lastUpdateTime=str(now)) if stamp else changed(leg)
        self._stamps[leg_id] = self._wall_time(leg_id, "lastUpdateTime") or now
        return leg_id

    def edit(self, leg_id: int, /, **changes: Any) -> None:
        """Apply changes as `builders.changed` does, and stamp the leg unless they set `lastUpdateTime`."""
        self.put(changed(self.legs[IceLegId(leg_id)], **changes), stamp="lastUpdateTime" not in changes)

    def delete(self, leg_id: int) -> None:
        del self.legs[IceLegId(leg_id)], self._stamps[IceLegId(leg_id)]

    def search(self, search: Search) -> Sequence[IceLegId]:
        self.searches.append(search)
        self._check_up()
        return [leg_id for leg_id in self.legs if self._matches(leg_id, search)][: self.cap]

    def fetch(self, batches: Iterable[Sequence[IceLegId]]) -> Generator[Sequence[RawLeg] | Refusal]:
        for batch in batches:
            self.fetches.append(list(batch))
            self._check_up()
            if any(each in self.refused or (self.refuses_deleted and each not in self.legs) for each in batch):
                yield Refusal(reason="ICE refused GetTrades.")
            else:
                yield [deepcopy(self.legs[each]) for each in batch if each in self.legs]

    def _check_up(self) -> None:
        if self.down:
            raise IceError("ICE cannot be reached.")

    def _matches(self, leg_id: IceLegId, search: Search) -> bool:
        return (
            leg_id not in self.hidden
            and self._within(self._stamps[leg_id], search.updated)
            and (not search.books or self.legs[leg_id].get("bookName") in search.books)
            and (not search.created or self._within(self._wall_time(leg_id, "creationTime"), search.created))
        )

    def _within(self, wall: datetime | None, span: Span) -> bool:
        if wall is None:
            return False
        start, end = span.start.replace(tzinfo=None), span.end.replace(tzinfo=None)
        return start < wall < end if self.exclusive_bounds else start <= wall <= end

    def _wall_time(self, leg_id: IceLegId, key: str) -> datetime | None:
        try:
            written = datetime.fromisoformat(self.legs[leg_id][key])
        except KeyError, TypeError, ValueError:
            return None
        return written.astimezone(self.zone).replace(tzinfo=None) if written.tzinfo else written


@define(slots=False, eq=False)
class InMemoryDirectory:
    """A `CounterpartyDirectory`. Unless it is given lines, it knows the two counterparties in `builders`."""

    lines: list[Counterparty] = field(factory=lambda: [A_CLIENT, A_LIQUIDITY_PROVIDER])
    down: bool = field(default=False, kw_only=True)

    def put(self, name: str, id: str | None = None, type: str = "Client") -> None:
        """Add a counterparty, in place of any with exactly that name."""
        self.remove(name)
        self.lines.append(Counterparty(name, id, type))

    def remove(self, name: str) -> None:
        self.lines = [line for line in self.lines if line.name != name]

    def counterparties(self) -> Sequence[Counterparty]:
        if self.down:
            raise IceError("The counterparty directory cannot be reached.")
        return list(self.lines)
