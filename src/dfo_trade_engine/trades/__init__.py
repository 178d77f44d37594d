"""Translates each source's trades into one event, `TradeUpdate`."""

from dfo_trade_engine.trades.bos import bos_reader
from dfo_trade_engine.trades.ice import ice_reader, translate_ice
from dfo_trade_engine.trades.settings import TradeSettings
from dfo_trade_engine.trades.translating import Revision, Translating, Translation

__all__ = ["Revision", "TradeSettings", "Translating", "Translation", "bos_reader", "ice_reader", "translate_ice"]
