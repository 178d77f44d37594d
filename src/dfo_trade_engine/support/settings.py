"""Who is mailed, and when. Each field is a `DFO_NOTIFY_*` variable."""

import re

from attrs import field, frozen

from dfo_trade_engine.validators import A_DAY, between, must_be, time_zone

_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


_addresses = must_be(
    "plain addresses with commas between, such as fx@example.com", lambda to: to and all(map(is_address, to))
)


@frozen(kw_only=True)
class NotifySettings:
    PREFIX = "DFO_NOTIFY"

    to: tuple[str, ...] = field(validator=_addresses)
    grace_seconds: float = field(default=900, validator=between(0, A_DAY))
    """How long a failure must stay open before it is mailed."""
    gap_seconds: float = field(default=900, validator=between(0, A_DAY))
    """The least time between two mails to one recipient."""
    daily_hour: int = field(default=8, validator=between(0, 23))
    timezone: str = field(default="UTC", validator=time_zone)
    """That of `daily_hour`."""
    check_seconds: float = field(default=30, validator=between(0.01, 120))
    """How often to catch up with the topic and see whether a mail is due."""
