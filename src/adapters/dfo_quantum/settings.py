"""Where the gateway's files go. Each field is a `DFO_QUANTUM_*` variable."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.validators import above_zero, between

PLACEHOLDER_LAYOUT = Path(__file__).with_name("layout.toml")


@frozen(kw_only=True)
class QuantumSettings:
    PREFIX = "DFO_QUANTUM"

    mode: Literal["shadow", "live"] = "shadow"
    cut_over: datetime | None = None
    """Live, changes made before this are taken to be in Quantum already."""
    layout: Path | None = None
    shadow_dir: Path | None = None
    shadow_bucket: str = ""
    shadow_prefix: str = ""
    host: str = ""
    port: int = field(default=22, validator=between(1, 65_535))
    username: str = ""
    key_file: Path | None = None
    password: str = field(default="", repr=False)
    """The account's, or with `key_file` the key's passphrase."""
    known_hosts: Path | None = None
    folder: str = "."
    errors_folder: str = "errors"
    """Within `folder`, unless it starts with a slash."""
    posix_rename: bool = True
    """Use OpenSSH's atomic rename. Its plain one is a link and then an unlink, with a gap between."""
    interval_seconds: float = 5
    deadline_seconds: float = field(default=60, validator=above_zero(at_most=65_535))
    lease_seconds: float = field(default=20, validator=above_zero(at_most=65_535))

    def __attrs_post_init__(self) -> None:
        if self.mode == "shadow":
            if bool(self.shadow_dir) == bool(self.shadow_bucket):
                raise SettingsError("Set exactly one of DFO_QUANTUM_SHADOW_DIR and DFO_QUANTUM_SHADOW_BUCKET.")
            return
        needed = ("cut_over", "layout", "host", "username", "known_hosts")
        missing = [f"DFO_QUANTUM_{name.upper()}" for name in needed if not getattr(self, name)]
        if not (self.key_file or self.password):
            missing.append("DFO_QUANTUM_KEY_FILE or DFO_QUANTUM_PASSWORD")
        if missing:
            raise SettingsError(f"Going live needs {', '.join(missing)}.")
