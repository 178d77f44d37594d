"""How to reach the mail server. Each field is a `DFO_SMTP_*` variable."""

import re
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.support.settings import is_address

_USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", re.ASCII)


@frozen(kw_only=True)
class SmtpSettings:
    host: str
    sender: str
    security: Literal["starttls", "tls", "none"] = "starttls"
    port: int | None = None
    """By default, the usual one for `security`."""
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""
    username: str = ""
    password: str = field(default="", repr=False)
    timeout_seconds: float = 20

    def __attrs_post_init__(self) -> None:
        encrypted = self.security != "none"
        _require(bool(_HOST.fullmatch(self.host)), "host", "must be a host name alone, with any port in DFO_SMTP_PORT")
        _require(is_address(self.sender), "sender", "must be a plain address, such as dfo@example.com")
        _require(self.port is None or 0 < self.port < 65_536, "port", "must be from 1 to 65535")
        _require(0 < self.timeout_seconds <= 120, "timeout_seconds", "must be above 0 and at most 120")
        _require(bool(self.username) == bool(self.password), "username", "and DFO_SMTP_PASSWORD go together")
        _require((self.username + self.password).isascii(), "username", "and DFO_SMTP_PASSWORD must be ASCII")
        _require(encrypted or not self.username, "security", "is none, which would send the password unencrypted")
        _require(encrypted or not self.ca_file, "ca_file", "needs the security starttls or tls")

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or _USUAL_PORTS[self.security]


def _require(holds: bool, name: str, complaint: str) -> None:
    if not holds:
        raise SettingsError(f"DFO_SMTP_{name.upper()} {complaint}.")
