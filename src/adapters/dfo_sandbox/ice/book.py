"""What ICE holds: the latest state of each leg, and the counterparties."""

import sys
import threading
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from operator import attrgetter
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec
from attrs import evolve, frozen

from dfo_sandbox.ice.legs import Changes, Leg, apply, decode, encode, value_at

type Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


@frozen(kw_only=True)
class Counterparty:
    name: str
    external_id: str | None
    type: Literal["Client", "LiquidityProvider"] = "Client"


class Row(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """An encoded leg beside the values that searches read. Times are on the book's wall clock."""

    leg_id: int
    body: bytes
    updated: datetime
    created: datetime | None
    trade_date: datetime | None
    trade_id: str | None
    book_name: str | None
    counterparty: str | None
    written: datetime | None  # When the book took it, for late visibility. None for history.


_updated = attrgetter("updated")
_position = attrgetter("updated", "leg_id")


class Book:
    """Legs and counterparties, safe to change while a server reads them. Unknown ids raise KeyError."""

    def __init__(self, *, zone: str = "UTC", clock: Clock = system_clock) -> None:
        self.zone = ZoneInfo(zone)
        self.clock = clock
        self._lock = threading.RLock()
        self._rows: dict[int, Row] = {}
        self._by_time: list[Row] = []
        self._counterparties: list[Counterparty] = []
        self._highest_leg_id = 0

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, leg_id: int) -> bool:
        return leg_id in self._rows

    @property
    def highest_leg_id(self) -> int:
        """The highest id ever held, so that a deleted leg's id need never be given out again."""
        return self._highest_leg_id

    def wall_time(self, moment: datetime | None = None) -> datetime:
        """Return what the book's wall clock shows at a moment, by default now and in whole seconds."""
        moment = moment or self.clock().replace(microsecond=0)
        return moment.astimezone(self.zone).replace(tzinfo=None) if moment.tzinfo else moment

    def read_time(self, text: object) -> datetime | None:
        """Return an ISO date or time on the book's wall clock, or None if it is not one."""
        try:
            return self.wall_time(datetime.fromisoformat(text)) if isinstance(text, str) else None
        except ValueError, OverflowError:
            return None

    def put(self, leg: Leg, *, at: datetime | None = None) -> None:
        """Add or replace a leg, stamping its `lastUpdateTime` with `at` or the clock's time."""
        self._store({**leg, "lastUpdateTime": str(self.wall_time(at))})

    def edit(self, leg_id: int, changes: Changes, *, at: datetime | None = None) -> None:
        """Change values by dotted path. The leg is stamped, unless `changes` sets `lastUpdateTime`."""
        with self._lock:
            leg = self.leg(leg_id)
            apply(leg, {"lastUpdateTime": str(self.wall_time(at)), **changes})
            self._store(leg)

    def delete(self, leg_id: int) -> None:
        with self._lock:
            row = self._rows.pop(leg_id)
            del self._by_time[bisect_left(self._by_time, _position(row), key=_position)]

    def load(self, legs: Iterable[Leg]) -> None:
        """Add many legs as history: they keep their own times, and are searchable at once."""
        rows = {leg["tradeLegId"]: self._row(leg, written=None) for leg in legs}
        with self._lock:
            self._rows.update(rows)
            self._by_time = sorted(self._rows.values(), key=_position)
            self._highest_leg_id = max(self._highest_leg_id, max(rows, default=0))

    def leg(self, leg_id: int) -> Leg:
        """Return a copy of a leg, with decimals as `Decimal`."""
        leg: Leg = decode(self._rows[leg_id].body)
        return leg

    def legs(self) -> Iterator[Leg]:
        """Yield a copy of every leg, least recently updated first."""
        return (decode(row.body) for row in self.updated_between())

    def leg_ids(self) -> list[int]:
        """Return every id, in the order the legs were last written."""
        with self._lock:
            return list(self._rows)

    def bodies(self, leg_ids: Iterable[int]) -> dict[int, bytes]:
        """Return the JSON of those legs that exist."""
        with self._lock:
            return {leg_id: row.body for leg_id in leg_ids if (row := self._rows.get(leg_id))}

    def updated_between(self, start: datetime | None = None, end: datetime | None = None) -> list[Row]:
        """Return the rows last updated in a range of wall-clock times, both ends included."""
        with self._lock:
            first = bisect_left(self._by_time, start, key=_updated) if start else None
            last = bisect_right(self._by_time, end, key=_updated) if end else None
            return self._by_time[first:last]

    def counterparties(self) -> list[Counterparty]:
        with self._lock:
            return list(self._counterparties)

    def add_counterparty(self, counterparty: Counterparty) -> None:
        """Add an entry. As in ICE, nothing stops two entries having one name."""
        with self._lock:
            self._counterparties.append(counterparty)

    def set_counterparty_id(self, name: str, external_id: str | None) -> None:
        """Change a counterparty's Ebury id. No leg is touched."""
        with self._lock:
            index = self._index_of(name)
            self._counterparties[index] = evolve(self._counterparties[index], external_id=external_id)

    def rename_counterparty(self, name: str, new_name: str) -> None:
        """Change a counterparty's name. Its legs keep the old one."""
        with self._lock:
            index = self._index_of(name)
            self._counterparties[index] = evolve(self._counterparties[index], name=new_name)

    def remove_counterparty(self, name: str) -> None:
        with self._lock:
            del self._counterparties[self._index_of(name)]

    def _index_of(self, name: str) -> int:
        return {entry.name: index for index, entry in enumerate(self._counterparties)}[name]

    def _store(self, leg: Leg) -> None:
        row = self._row(leg, written=self.clock())
        with self._lock:
            if row.leg_id in self._rows:
                self.delete(row.leg_id)
            self._rows[row.leg_id] = row
            insort(self._by_time, row, key=_position)
            self._highest_leg_id = max(self._highest_leg_id, row.leg_id)

    def _row(self, leg: Leg, *, written: datetime | None) -> Row:
        return Row(
            leg_id=leg["tradeLegId"],
            body=encode(leg),
            # A leg whose own stamp is unreadable is found by the time it was written.
            updated=self.read_time(leg.get("lastUpdateTime")) or self.wall_time(),
            created=self.read_time(leg.get("creationTime")),
            trade_date=self.read_time(value_at(leg, "instrument.tradeDate")),
            trade_id=_shared_text(leg.get("tradeId")),
            book_name=_shared_text(leg.get("bookName")),
            counterparty=_shared_text(leg.get("counterparty")),
            written=written,
        )


def _shared_text(value: object) -> str | None:
    return None if value is None else sys.intern(str(value))
