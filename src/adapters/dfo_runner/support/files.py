"""Results that go to a file."""

from pathlib import Path

from dfo_trade_engine.errors import SettingsError


def write_file(path: Path, text: str, encoding: str = "utf-8") -> None:
    try:
        path.write_bytes(text.encode(encoding))
    except OSError as error:
        raise SettingsError(f"Cannot write to {path}: {error.strerror}.") from None
