"""How to reach the ARM and reference data: the `DFO_ARM_*` and `DFO_REFERENCE_*` variables."""

import re
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from attrs import field, frozen

from dfo_common.addresses import host_of, is_base_url, is_loopback
from dfo_trade_engine.validators import A_DAY, above_zero, between, must_be, require


def _is_safe(url: str) -> bool:
    return is_base_url(url) and url.isascii() and (urlsplit(url).scheme == "https" or is_loopback(host_of(url)))


_url = must_be("https://, or http:// on this machine, with no login or query", lambda url: not url or _is_safe(url))
_token = must_be("printable ASCII with no spaces", re.compile("[!-~]*").fullmatch)
_recipient = must_be("at most 35 printable characters", lambda name: len(name) <= 35 and name.isprintable())


@frozen(kw_only=True)
class Endpoint:
    PREFIX: ClassVar[str]

    url: str = field(default="", repr=False, validator=_url)
    token: str = field(default="", repr=False, validator=_token)
    ca_file: Path | None = None
    timeout_seconds: float = field(default=10, validator=above_zero(at_most=120))

    @property
    def host(self) -> str:
        return host_of(self.url)


@frozen(kw_only=True)
class ArmSettings(Endpoint):
    PREFIX = "DFO_ARM"

    recipient: str = field(default="ARM", validator=_recipient)
    """Names the ARM in a file's header."""
    schemas: Path | None = None
    """A folder with ESMA's four schemas, against which every file and all feedback is checked."""


@frozen(kw_only=True)
class ReferenceSettings(Endpoint):
    PREFIX = "DFO_REFERENCE"

    file: Path | None = None
    """The source if there is no URL, and otherwise the fallback."""
    fresh_seconds: float = field(default=30, validator=above_zero())
    stale_seconds: float = field(default=3600, validator=between(10, 7 * A_DAY))
    concurrency: int = field(default=32, validator=between(1, 256))

    def __attrs_post_init__(self) -> None:
        require(self.url or self.file, self, "url", "or DFO_REFERENCE_FILE must be set")
        is_in_order = self.fresh_seconds <= self.stale_seconds
        require(is_in_order, self, "fresh_seconds", "must be no more than DFO_REFERENCE_STALE_SECONDS")
