"""Results, on standard output. Text from outside is shown and never obeyed."""

import json
import sys
from collections.abc import Mapping
from typing import Any

import click
import msgspec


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


def show(result: Mapping[str, object], *lines: str, as_json: bool) -> None:
    """Print a result either for programs or for people."""
    if as_json:
        say_json(msgspec.json.encode(result))
    else:
        for line in lines:
            say(line)


def _escape(character: str) -> str:
    return json.dumps(character)[1:-1]
