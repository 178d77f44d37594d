"""The translator, wired from settings. A host service needs only these names, which import no command-line library."""

from dfo_runner.trades.wiring import migrate, open_translator

__all__ = ["migrate", "open_translator"]
