"""Reads the topics into the little that intake needs. It is pure, so another process can do it."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from dfo_trade_engine.consuming.records import Reader, converted, events_of
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.regulatory.domain.normalising import normalise
from dfo_trade_engine.regulatory.domain.records import Terms


class Normalised(NamedTuple):
    key: str
    trn: str
    version: int
    terms: Terms
    created_at: datetime | None
    updated_at: datetime
    is_terminated: bool


type Arrival = Normalised | IceTradeFailure


def case_key(event: TradeUpdate | Arrival) -> str:
    return f"ICE-LEG-{event.key}" if isinstance(event, IceTradeFailure) else storable_key(event.key)


def readers(topics: Topics) -> Mapping[str, Reader[Arrival]]:
    trades: Reader[Arrival] = converted(events_of(TradeUpdate), _normalised)
    return {topics.trade_updates: trades, topics.ice_trade_failures: events_of(IceTradeFailure)}


def _normalised(event: TradeUpdate) -> Normalised:
    return Normalised(
        key=event.key,
        trn=trn_of(event.source, event.id),
        version=event.version,
        terms=normalise(event),
        created_at=event.creation_time,
        updated_at=event.last_update_time,
        is_terminated=event.lifecycle == "terminated",
    )
