"""The core never reads the time for itself. These are the bounds that it holds all times to."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

type Clock = Callable[[], datetime]
"""Returns the present moment in UTC."""

EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
"""Every real time lies between these two."""

CLOCK_TOLERANCE = timedelta(minutes=5)
"""How far another clock may run ahead of ours before its times count as being in the future."""


def is_in_future(moment: datetime, now: datetime) -> bool:
    return moment - now > CLOCK_TOLERANCE
