"""A clock that moves only when it is told to."""

from datetime import UTC, datetime, timedelta


class FakeClock:
    def __init__(self, start: datetime) -> None:
        if start.tzinfo is None:
            raise ValueError("A clock needs a time with a zone.")
        self._now = start.astimezone(UTC)

    def __call__(self) -> datetime:
        return self._now

    def advance(self, by: timedelta = timedelta(), /, **units: float) -> datetime:
        """Move on by a `timedelta` or by its units, as in `advance(minutes=5)`, and return the new time."""
        self._now += by + timedelta(**units)
        return self._now
