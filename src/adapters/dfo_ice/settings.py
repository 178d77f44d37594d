"""Where ICE is, how hard to press it, and everything that we assume about its API."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from attrs import Attribute, field, frozen

from dfo_trade_engine.errors import SettingsError

_A_DAY = 86_400


def _wrong(attribute: Attribute[Any], problem: str) -> SettingsError:
    return SettingsError(f"DFO_ICE_{attribute.name.upper()} {problem}.")


def _url(_: object, attribute: Attribute[str], url: str) -> None:
    # The messages never quote the URL, which may hold a password.
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise _wrong(attribute, "must be a URL such as https://ice.example.com")
    if any(mark in url for mark in "@?#"):
        raise _wrong(attribute, "cannot hold a login, a query or a fragment. Use DFO_ICE_USERNAME and DFO_ICE_PASSWORD")


def _zone(_: object, attribute: Attribute[str], name: str) -> None:
    with suppress(LookupError, ValueError, OSError):
        # Some systems offer the host's own zone under this name.
        if ZoneInfo(name).key != "localtime":
            return
    raise _wrong(attribute, f"must be an IANA time zone such as Europe/London or UTC, not {name!r}")


def _books(_: object, attribute: Attribute[tuple[str, ...]], books: tuple[str, ...]) -> None:
    if isinstance(books, str) or not all(book and book == book.strip() for book in books):
        raise _wrong(attribute, f"must be a list of names, none blank or padded with spaces, not {books!r}")


def _between(low: float, high: float) -> Any:
    def check(_: object, attribute: Attribute[Any], value: float | None) -> None:
        if value is not None and not low <= value <= high:
            raise _wrong(attribute, f"must be from {low} to {high}, not {value}")

    return check


def _path(_: object, attribute: Attribute[str], path: str) -> None:
    if not path.startswith("/") or not path.isprintable():
        raise _wrong(attribute, f"must be a path that starts with a slash, not {path!r}")


def _template(_: object, attribute: Attribute[str], template: str) -> None:
    with suppress(ValueError):
        if isinstance(json.loads(template), dict) and "{start}" in template and "{end}" in template:
            return
    raise _wrong(attribute, 'must be a JSON object with "{start}" and "{end}" in its strings')


def _time_format(_: object, attribute: Attribute[str], time_format: str) -> None:
    # A coarser format would move a window's bounds, and an offset would name one pass of a repeated hour.
    sample = datetime.fromisoformat("2131-11-23 14:45:56")
    with suppress(ValueError):
        written = sample.strftime(time_format)
        has_zone = written != sample.replace(tzinfo=UTC).strftime(time_format)
        if not has_zone and datetime.strptime(written, time_format) == sample:  # noqa: DTZ007
            return
    raise _wrong(attribute, "must be a strftime format with the full date, the time to the second, and no zone")


@frozen(kw_only=True)
class IceSettings:
    url: str = field(validator=_url)
    """ICE, or a gateway in front of it. The paths below are added to it."""
    timezone: str = field(validator=_zone)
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

    timeout_seconds: float = field(default=30, validator=_between(0.01, _A_DAY))
    """The deadline of one request, from looking up the host to the reply's last byte."""
    retry_seconds: float = field(default=600, validator=_between(0, _A_DAY))
    """How long one call keeps trying while ICE answers 429."""
    concurrency: int = field(default=4, validator=_between(1, 64))
    """GetTrades requests in flight at once."""
    batch_size: int = field(default=250, validator=_between(1, 10_000))
    """Ids in one GetTrades request."""
    requests_per_second: float | None = field(default=None, validator=_between(0.001, 100_000))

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
        return urlsplit(self.url).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
