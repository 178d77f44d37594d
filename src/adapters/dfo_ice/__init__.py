"""ICE's trade API over HTTP."""

from dfo_ice.settings import IceSettings
lazy from dfo_ice.client import HttpIce  # So that settings can be read without httpx.

__all__ = ["HttpIce", "IceSettings"]
