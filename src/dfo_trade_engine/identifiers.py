"""A leg has two ids, which must never be mixed up. Any other id is made fit to store."""

from hashlib import sha256
from typing import NewType

from dfo_trade_engine.wording import visible

IceLegId = NewType("IceLegId", int)
"""ICE's `tradeLegId`, such as 57156229002."""

EburyLegId = NewType("EburyLegId", str)
"""Ebury's id and the key of a leg's events, such as EBFX12345678001."""

_LONGEST_KEY = 200


def storable_key(key: str) -> str:
    """Return the key, or a stand-in just as distinct if it is too long or too odd for a database."""
    if len(key) <= _LONGEST_KEY and key.isprintable():
        return key
    return f"{visible(key[:100])}…{sha256(key.encode(errors='backslashreplace')).hexdigest()[:32]}"
