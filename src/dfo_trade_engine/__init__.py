"""Turns ICE's hand-edited FX trade legs into ordered, idempotent events.

These names are the mapping as a library, and what a consumer's handler works with. They need no service and no
extra, and each is imported when it is first used.
"""

from dfo_trade_engine.errors import DfoError, InputError, SettingsError
lazy from dfo_trade_engine.consuming.records import Incoming, Record, events_of
lazy from dfo_trade_engine.delivery.messages import Message
lazy from dfo_trade_engine.events.codec import decode, encode
lazy from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, Violation
lazy from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
lazy from dfo_trade_engine.events.topics import Topics
lazy from dfo_trade_engine.events.trade_update import TradeUpdate
lazy from dfo_trade_engine.feed.documents import read_legs, to_json
lazy from dfo_trade_engine.feed.domain.mapping.directory import Counterparty, Directory
lazy from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, RawLeg, Rejection, TradeLeg
lazy from dfo_trade_engine.feed.domain.mapping.mapper import map_leg
lazy from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings, Rule

__all__ = [
    "Counterparty",
    "DfoError",
    "Directory",
    "IceTradeFailure",
    "IceTradeUpdate",
    "Incoming",
    "InputError",
    "MappedLeg",
    "MappingSettings",
    "Message",
    "RawLeg",
    "Record",
    "Rejection",
    "Rule",
    "SettingsError",
    "Topics",
    "TradeLeg",
    "TradeUpdate",
    "Violation",
    "decode",
    "encode",
    "events_of",
    "map_leg",
    "read_legs",
    "to_json",
]
