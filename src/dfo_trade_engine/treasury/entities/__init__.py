"""Treasury reporting: the Ebury entity and branch of each broker deal. BOS can import the rule, `place`, by itself."""

from dfo_trade_engine.treasury.entities.history import BranchChange, BranchPeriod, ClientHistory
from dfo_trade_engine.treasury.entities.rule import Allocation, EntitySettings, Placement, Trade, place

__all__ = [
    "Allocation",
    "BranchChange",
    "BranchPeriod",
    "ClientHistory",
    "EntitySettings",
    "Placement",
    "Trade",
    "place",
]
