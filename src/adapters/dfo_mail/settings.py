"""How to reach the mail server. Each field is a `DFO_SMTP_*` variable."""

import re
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.support.settings import is_address
from dfo_trade_engine.validators import above_zero, between, must_be, require

_USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", re.ASCII)


@frozen(kw_only=True)
class SmtpSettings:
    PREFIX = "DFO_SMTP"

    host: str = field(validator=must_be("a host name alone, with any port in DFO_SMTP_PORT", _HOST.fullmatch))
    sender: str = field(validator=must_be("a plain address, such as dfo@example.com", is_address))
    security: Literal["starttls", "tls", "none"] = "starttls"
    port: int | None = field(default=None, validator=between(1, 65_535))
    """By default, the usual one for `security`."""
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""
    username: str = ""
    password: str = field(default="", repr=False)
    timeout_seconds: float = field(default=20, validator=above_zero(at_most=120))
    """The deadline for handing one mail over, from looking up the host. The server has as long again to accept it."""

    def __attrs_post_init__(self) -> None:
        encrypted = self.security != "none"
        require(bool(self.username) == bool(self.password), self, "username", "and DFO_SMTP_PASSWORD go together")
        require((self.username + self.password).isascii(), self, "username", "and DFO_SMTP_PASSWORD must be ASCII")
        require(encrypted or not self.username, self, "security", "is none, which would send the password unencrypted")
        require(encrypted or not self.ca_file, self, "ca_file", "needs the security starttls or tls")

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or _USUAL_PORTS[self.security]
