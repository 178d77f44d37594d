"""Words that the terminal, the mail and the report share."""

from datetime import UTC, date, datetime, timedelta

from dfo_trade_engine.wording import count

_UNITS = (("day", 86_400, 2), ("hour", 3_600, 2), ("minute", 60, 1))


def span(time: timedelta) -> str:
    for unit, seconds, fewest in _UNITS:
        if (number := int(time.total_seconds() // seconds)) >= fewest:
            return count(number, unit)
    return "under a minute"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(when: date) -> str:
    """Name the day in English, whatever the host's locale."""
    return f"{when.day} {when.ctime()[4:7]}"
