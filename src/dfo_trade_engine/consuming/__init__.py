"""The consumer kit: position, deduplication, the handler's writes and its outbox, in one transaction."""

from dfo_trade_engine.consuming.consumer import Consumer
from dfo_trade_engine.consuming.loop import follow
from dfo_trade_engine.consuming.records import Held, Incoming, Record, events_of
from dfo_trade_engine.consuming.triage import Retries

__all__ = ["Consumer", "Held", "Incoming", "Record", "Retries", "events_of", "follow"]
