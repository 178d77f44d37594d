"""Turns ICE's hand-edited FX trade legs into ordered, idempotent events.

These names are the mapping as a library. They need no service and no extra.
"""

from dfo_trade_engine.errors import DfoError, InputError, SettingsError
from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.feed.documents import read_legs, to_json
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty, Directory
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, RawLeg, Rejection, TradeLeg
from dfo_trade_engine.feed.domain.mapping.mapper import map_leg
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings, Rule

__all__ = [
    "Counterparty",
    "DfoError",
    "Directory",
    "InputError",
    "MappedLeg",
    "MappingSettings",
    "RawLeg",
    "Rejection",
    "Rule",
    "SettingsError",
    "TradeLeg",
    "Violation",
    "map_leg",
    "read_legs",
    "to_json",
]
