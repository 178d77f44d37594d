"""Settings from `DFO_*` variables and a TOML file."""

from dfo_runner.settings.loading import Settings

__all__ = ["Settings"]
