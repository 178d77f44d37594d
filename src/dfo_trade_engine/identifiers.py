"""A leg has two ids, which must never be mixed up."""

from typing import NewType

IceLegId = NewType("IceLegId", int)
"""ICE's `tradeLegId`, such as 57156229002."""

EburyLegId = NewType("EburyLegId", str)
"""Ebury's id and the key of a leg's events, such as EBFX12345678001."""
