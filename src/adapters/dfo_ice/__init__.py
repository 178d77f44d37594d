"""ICE's trade API over HTTP."""

from typing import TYPE_CHECKING

from dfo_ice.settings import IceSettings

if TYPE_CHECKING:
    from dfo_ice.client import HttpIce

__all__ = ["HttpIce", "IceSettings"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that settings can be read without httpx.
    if name != "HttpIce":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dfo_ice.client import HttpIce

    return HttpIce
