"""Results, on standard output. Text from outside is shown and never obeyed."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from dfo_trade_engine.errors import SettingsError


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and other invisible characters."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(text: str = "", **style: Any) -> None:
    """Print one line, in a `click.style` if this is a terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    click.secho(printable(text).encode(encoding, "backslashreplace").decode(encoding), **style)


def say_json(document: bytes) -> None:
    """Print one line of UTF-8 JSON, with the control characters that JSON allows in a string escaped too."""
    text = document.decode()
    if not text.isprintable():
        document = "".join(each if each.isprintable() else _escape(each) for each in text).encode()
    click.echo(document)


class Result:
    """What a command has to say: a document for programs, lines for people, and its exit status."""

    def __init__(self, document: Mapping[str, object], *lines: str, status: int = 0) -> None:
        self.document, self.lines, self.status = document, lines, status

    def show(self, *, as_json: bool) -> None:
        if as_json:
            say_json(msgspec.json.encode(self.document))
        else:
            for line in self.lines:
                say(line)


def table_of(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return ["Nothing is held."]
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]


def _escape(character: str) -> str:
    return json.dumps(character)[1:-1]


def write_file(path: Path, text: str, encoding: str = "utf-8") -> None:
    try:
        path.write_bytes(text.encode(encoding))
    except OSError as error:
        raise SettingsError(f"Cannot write to {path}: {error.strerror}.") from None
