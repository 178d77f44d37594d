"""How to reach the ARM and reference data: the `DFO_ARM_*` and `DFO_REFERENCE_*` variables."""

from pathlib import Path
from urllib.parse import urlsplit

from attrs import field, frozen

from dfo_trade_engine.errors import SettingsError

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@frozen(kw_only=True)
class Endpoint:
    url: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    ca_file: Path | None = None
    timeout_seconds: float = 10

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_loopback(self) -> bool:
        return self.host in _LOOPBACK

    def _check(self, prefix: str) -> None:
        if self.url and not self._has_safe_url():
            raise SettingsError(f"{prefix}_URL must be https://, or http:// on this machine, with no login or query.")
        if not (self.token.isascii() and self.token.isprintable() and " " not in self.token):
            raise SettingsError(f"{prefix}_TOKEN must be printable ASCII with no spaces.")
        if not 0 < self.timeout_seconds <= 120:
            raise SettingsError(f"{prefix}_TIMEOUT_SECONDS must be above 0 and at most 120.")

    def _has_safe_url(self) -> bool:
        try:
            parts = urlsplit(self.url)
            is_plain = parts.port != 0 and "@" not in parts.netloc and not (parts.query or parts.fragment)
        except ValueError:
            return False
        is_private = parts.scheme == "https" or (parts.scheme == "http" and self.is_loopback)
        return is_plain and is_private and bool(self.host) and self.url.isprintable() and self.url.isascii()


@frozen(kw_only=True)
class ArmSettings(Endpoint):
    recipient: str = "ARM"
    """Names the ARM in a file's header."""
    schemas: Path | None = None
    """A folder with ESMA's four schemas, against which every file and all feedback is checked."""

    def __attrs_post_init__(self) -> None:
        self._check("DFO_ARM")
        if not (len(self.recipient) <= 35 and self.recipient.isprintable()):
            raise SettingsError("DFO_ARM_RECIPIENT must be at most 35 printable characters.")


@frozen(kw_only=True)
class ReferenceSettings(Endpoint):
    file: Path | None = None
    """The source if there is no URL, and otherwise the fallback."""
    fresh_seconds: float = 30
    stale_seconds: float = 3600
    concurrency: int = 32

    def __attrs_post_init__(self) -> None:
        self._check("DFO_REFERENCE")
        if not (self.url or self.file):
            raise SettingsError("DFO_REFERENCE_URL or DFO_REFERENCE_FILE must be set.")
        if not (0 < self.fresh_seconds <= self.stale_seconds <= 7 * 86_400 and self.stale_seconds >= 10):
            raise SettingsError(
                "DFO_REFERENCE_STALE_SECONDS must be from 10 to 604800, "
                "and DFO_REFERENCE_FRESH_SECONDS above 0 and no more than that."
            )
        if not 1 <= self.concurrency <= 256:
            raise SettingsError("DFO_REFERENCE_CONCURRENCY must be from 1 to 256.")
