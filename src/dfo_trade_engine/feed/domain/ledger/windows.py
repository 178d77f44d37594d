"""Stretches of time as ICE understands them: whole seconds on its wall clock, with no zone.

Two times in one `ZoneInfo` compare and subtract by the wall clock, which is what is wanted here.
"""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Self

from attrs import frozen

from dfo_trade_engine.clock import EARLIEST, LATEST

_SECOND = timedelta(seconds=1)


@frozen(kw_only=True)
class Span:
    """The times from `start` to `end` on ICE's wall clock. In a repeated hour it covers both passes."""

    start: datetime
    end: datetime

    @classmethod
    def covering(cls, start: datetime, end: datetime, zone: tzinfo) -> Self:
        """Return a span of at least a second that holds every instant from `start` to `end`."""
        start = _whole_second(start)
        end = max(start, _whole_second(end)) + _SECOND
        first, last = _wall(start, zone), _wall(end, zone)
        # We cannot know which pass of a repeated hour ICE takes a bound to mean, so step out of that hour.
        return cls(start=first - _repeated_for(first), end=last + _repeated_for(last))

    @classmethod
    def all_time(cls, zone: tzinfo) -> Self:
        return cls.covering(EARLIEST, LATEST, zone)

    @property
    def instants(self) -> tuple[datetime, datetime]:
        """The bounds in UTC, each at its earlier reading, so that neighbouring spans neither overlap nor part."""
        return self.start.astimezone(UTC), self.end.astimezone(UTC)

    def padded(self) -> Span:
        """Add a second on each side, since ICE's bounds may be exclusive."""
        zone = self.start.tzinfo
        return Span(
            start=_wall(self.start.astimezone(UTC) - _SECOND, zone),
            end=_wall(self.end.replace(fold=1).astimezone(UTC) + _SECOND, zone),
        )

    def halves(self) -> tuple[Span, Span] | None:
        """Split the span at a time that exists, or return None if it is a single second."""
        first, last = self.instants
        if min(last - first, self.end - self.start) <= _SECOND:
            return None
        middle = _wall(first + _half(last - first), self.start.tzinfo)
        if not self.start < middle < self.end:
            middle = self.start + _half(self.end - self.start)
        return Span(start=self.start, end=middle), Span(start=middle, end=self.end)

    def parts(self, at_least: float) -> list[Span]:
        """Halve the span once, and then again until there are so many parts or they are single seconds."""
        halves = self.halves()
        if halves is None or at_least <= 2:
            return list(halves or [self])
        return [part for half in halves for part in half.parts(at_least / 2)]


@frozen(kw_only=True)
class Search:
    """Asks ICE for the ids of the legs last updated in a span."""

    updated: Span
    books: tuple[str, ...] = ()
    """If any are given, only legs in these books."""
    created: Span | None = None


def poll_window(
    *, cursor: datetime | None, first_start: datetime, overlap: timedelta, now: datetime, zone: tzinfo
) -> Span:
    """Return what a poll must search: from the cursor, less the overlap, to now."""
    start = min(first_start, now) if cursor is None else min(cursor, now) - overlap
    return Span.covering(start, now, zone)


def _whole_second(moment: datetime) -> datetime:
    return min(max(moment, EARLIEST), LATEST).astimezone(UTC).replace(microsecond=0)


def _wall(instant: datetime, zone: tzinfo | None) -> datetime:
    return instant.astimezone(zone).replace(fold=0)


def _repeated_for(wall: datetime) -> timedelta:
    return wall.replace(fold=1).astimezone(UTC) - wall.astimezone(UTC)


def _half(length: timedelta) -> timedelta:
    return length // _SECOND // 2 * _SECOND
