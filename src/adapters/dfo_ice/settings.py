"""Where ICE is, how hard to press it, and everything that we assume about its API."""

import json
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from attrs import field, frozen

from dfo_common.addresses import host_of, is_base_url, is_loopback
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.validators import A_DAY, between, must_be, time_zone


def _are_names(books: tuple[str, ...]) -> bool:
    return not isinstance(books, str) and all(book and book == book.strip() for book in books)


def _is_template(template: str) -> bool:
    return isinstance(json.loads(template), dict) and "{start}" in template and "{end}" in template


def _is_time_format(time_format: str) -> bool:
    # A coarser format would move a window's bounds, and an offset would name one pass of a repeated hour.
    sample = datetime.fromisoformat("2131-11-23 14:45:56")
    written = sample.strftime(time_format)
    has_zone = written != sample.replace(tzinfo=UTC).strftime(time_format)
    return not has_zone and datetime.strptime(written, time_format) == sample  # noqa: DTZ007


_url = must_be("a URL such as https://ice.example.com, with no query. A login goes in DFO_ICE_USERNAME", is_base_url)
_books = must_be("a list of names, none blank or padded with spaces", _are_names, quoting=True)
_path = must_be("a path that starts with a slash", lambda path: path[0] == "/" and path.isprintable(), quoting=True)
_template = must_be('a JSON object with "{start}" and "{end}" in its strings', _is_template)
_time_format = must_be("a strftime format with the full date and time to the second, and no zone", _is_time_format)


@frozen(kw_only=True)
class IceSettings:
    PREFIX = "DFO_ICE"

    url: str = field(validator=_url)
    """ICE, or a gateway in front of it. The paths below are added to it."""
    timezone: str = field(validator=time_zone)
    """The IANA zone of ICE's zoneless times. It has no default, since a wrong guess misses updates."""
    username: str | None = None
    """Leave both this and the password out for a gateway that needs no login."""
    password: str | None = field(default=None, repr=False)
    books: tuple[str, ...] = field(default=(), validator=_books)
    """If any are given, only these books are searched."""
    ca_file: Path | None = None
    """PEM certificates to trust in place of the public ones."""
    allow_plain_http: bool = False
    """Lets credentials leave this machine unencrypted."""

    timeout_seconds: float = field(default=30, validator=between(0.01, A_DAY))
    """The deadline of one request, from looking up the host to the reply's last byte."""
    retry_seconds: float = field(default=600, validator=between(0, A_DAY))
    """How long one call keeps trying while ICE answers 429."""
    concurrency: int = field(default=4, validator=between(1, 64))
    """GetTrades requests in flight at once."""
    batch_size: int = field(default=250, validator=between(1, 10_000))
    """Ids in one GetTrades request."""
    requests_per_second: float | None = field(default=None, validator=between(0.001, 100_000))

    login_path: str = field(default="/IPA/Api/v1/Authenticate", validator=_path)
    search_path: str = field(default="/IPA/Api/v1/SearchTrades", validator=_path)
    trades_path: str = field(default="/IPA/Api/v1/GetTrades", validator=_path)
    counterparties_path: str = field(default="/IPA/Api/v1/GetCounterparties", validator=_path)
    window_query: str = field(
        default='{"type": "Between", "field": "LastUpdateTime", "values": ["{start}", "{end}"]}', validator=_template
    )
    creation_query: str = field(
        default='{"type": "Between", "field": "CreationTime", "values": ["{start}", "{end}"]}', validator=_template
    )
    time_format: str = field(default="%Y-%m-%d %H:%M:%S", validator=_time_format)
    counterparties_key: str = "counterparties"
    counterparty_name_key: str = "name"
    counterparty_id_key: str = "externalId"
    counterparty_type_key: str = "type"

    def __attrs_post_init__(self) -> None:
        if bool(self.username) != bool(self.password):
            raise SettingsError("Set both DFO_ICE_USERNAME and DFO_ICE_PASSWORD, or neither if no login is needed.")
        if self.username and not self.is_loopback:
            self.require_encryption(f"to {self.host}")

    def require_encryption(self, route: str) -> None:
        """Raise unless credentials may take this route off the machine."""
        if urlsplit(self.url).scheme == "http" and not self.allow_plain_http:
            raise SettingsError(
                f"ICE's credentials would go unencrypted {route}. "
                "Use https in DFO_ICE_URL, or set DFO_ICE_ALLOW_PLAIN_HTTP=true."
            )

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)
