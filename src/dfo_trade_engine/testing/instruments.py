"""Builds messages for the Quantum gateway's topic."""

from datetime import UTC, datetime
from typing import Any

from dfo_trade_engine.events.instrument import Action, Instrument


def an_instrument(
    record: str = "counterparty:C1", action: Action = "create", *needs: str, **changes: Any
) -> Instrument:
    """Return a change to a record, given as `type:id`, that has `needs` as its prerequisites."""
    type_, _, id_ = record.partition(":")
    values: dict[str, Any] = {
        "idempotency_key": f"{record}:{action}",
        "fields": {},
        "business_time": datetime(2025, 1, 6, 9, tzinfo=UTC),
        "source": f"example:{id_}",
    }
    return Instrument(type=type_, id=id_, action=action, prerequisites=needs, **values | changes)
