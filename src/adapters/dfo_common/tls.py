"""Whom to trust."""

import ssl
from pathlib import Path

from dfo_trade_engine.errors import SettingsError


def tls_context(ca_file: Path | None, prefix: str) -> ssl.SSLContext:
    """Trust the authorities in the file, or else the system's. `prefix` is that of the file's variable."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SettingsError(f"Cannot load {prefix}_CA_FILE {ca_file} as PEM certificates: {error.strerror}.") from error
