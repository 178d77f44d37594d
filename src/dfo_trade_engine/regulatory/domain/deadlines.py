"""The two clocks that run on a report from the moment it is owed."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from dfo_trade_engine.regulatory.settings import RegulatorySettings

_DAY = timedelta(days=1)
_BEHIND_ALL_OTHERS = timedelta(days=36_500)
_SATURDAY = 5


class Deadlines:
    def __init__(self, settings: RegulatorySettings) -> None:
        self._allowed = timedelta(seconds=settings.internal_seconds)
        self._zone = ZoneInfo(settings.timezone)
        self._close = timedelta(hours=settings.close_hour)
        self._holidays = frozenset(map(date.fromisoformat, settings.holidays))
        self._close_after = cache(self._close_of_next_working_day)

    def internal(self, since: datetime) -> datetime:
        return since + self._allowed

    def legal(self, since: datetime) -> datetime:
        return self._close_after(since.astimezone(self._zone).date())

    def nearest(self, since: datetime, now: datetime) -> datetime:
        """Return the first deadline that can still be met, so that a late report makes no other late."""
        internal, legal = self.internal(since), self.legal(since)
        if now <= internal:
            return min(internal, legal)
        return legal if now <= legal else legal + _BEHIND_ALL_OTHERS

    def _close_of_next_working_day(self, day: date) -> datetime:
        day += _DAY
        while day.weekday() >= _SATURDAY or day in self._holidays:
            day += _DAY
        return (datetime.combine(day, time(), self._zone) + self._close).astimezone(UTC)
