"""Words that every context's messages need."""

from dfo_trade_engine.wording import count

__all__ = ["count"]
