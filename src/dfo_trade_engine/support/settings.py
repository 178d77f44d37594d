"""Who is mailed, and when. Each field is a `DFO_NOTIFY_*` variable."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from attrs import frozen

from dfo_trade_engine.errors import SettingsError

_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)
_A_DAY = 86_400


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


@frozen(kw_only=True)
class NotifySettings:
    to: tuple[str, ...]
    grace_seconds: float = 900
    """How long a failure must stay open before it is mailed."""
    gap_seconds: float = 900
    """The least time between two mails to one recipient."""
    daily_hour: int = 8
    timezone: str = "UTC"
    """That of `daily_hour`."""
    check_seconds: float = 30
    """How often to catch up with the topic and see whether a mail is due."""

    def __attrs_post_init__(self) -> None:
        if not self.to or not all(map(is_address, self.to)):
            raise SettingsError("DFO_NOTIFY_TO must be plain addresses with commas between, such as fx@example.com.")
        limits = {"grace_seconds": (0, _A_DAY), "gap_seconds": (0, _A_DAY), "daily_hour": (0, 23)}
        for name, (low, high) in (limits | {"check_seconds": (0.01, 120)}).items():
            if not low <= getattr(self, name) <= high:
                raise SettingsError(f"DFO_NOTIFY_{name.upper()} must be from {low} to {high}.")
        try:
            ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise SettingsError("DFO_NOTIFY_TIMEZONE must name a zone, such as Europe/London.") from None
