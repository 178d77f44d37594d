"""Reads a list of the records that Quantum had before the service: one TYPE:ID on each line."""

from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.instrument import CREATION_ORDER


def read_seeds(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    for number, line in enumerate(lines, 1):
        type_, _, id_ = line.partition(":")
        if line and not (type_ in CREATION_ORDER and id_ and id_.isprintable()):
            raise InputError(f"Line {number} is not TYPE:ID, with one of {', '.join(CREATION_ORDER)}.")
    return list(dict.fromkeys(filter(None, lines)))
