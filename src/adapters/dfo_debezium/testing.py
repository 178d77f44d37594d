"""Writes change events as Debezium does with its default settings, for tests and demos."""

from base64 import b64encode
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dfo_debezium.reader import UNAVAILABLE
from dfo_debezium.tables import Kind, Layout
from dfo_debezium.values import CONNECT_DECIMAL, EPOCH
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.events import exact_json
from dfo_trade_engine.events.codec import format_time

__all__ = ["UNAVAILABLE", "ChangeEvent", "a_change", "a_deal", "a_tombstone"]

_BOOKED = datetime(2024, 3, 4, 9, 15, tzinfo=UTC)
_SCHEMAS: dict[Kind, dict[str, str]] = {
    "text": {"type": "string"},
    "integer": {"type": "int64"},
    "boolean": {"type": "boolean"},
    "decimal": {"type": "bytes", "name": CONNECT_DECIMAL},
    "date": {"type": "int32", "name": "io.debezium.time.Date"},
    "time": {"type": "string", "name": "io.debezium.time.ZonedTimestamp"},
    "json": {"type": "string", "name": "io.debezium.data.Json"},
}


class ChangeEvent(NamedTuple):
    topic: str
    key: bytes
    value: bytes | None

    def record(self, offset: int = 0) -> Record:
        return Record(Partition(self.topic, "", 0), offset, self.key, self.value)


def a_deal(**changes: Any) -> dict[str, Any]:
    """Return a row of a spot or forward deal, in which the client buys GBP 250,000 for dollars."""
    return {
        "id": 7001,
        "client_id": "EBPCLI40721",
        "buy_currency": "GBP",
        "buy_amount": Decimal("250000.00"),
        "sell_currency": "USD",
        "sell_amount": Decimal("316250.00"),
        "fixed_side": "buy",
        "rate_symbol": "GBPUSD",
        "rate": Decimal("1.2650"),
        "trade_date": date(2024, 3, 4),
        "value_date": date(2024, 9, 6),
        "status": "open",
        "created_at": _BOOKED,
        "executed_at": None,
        "trader": None,
        **changes,
    }


def a_change(
    layout: Layout, op: str, row: Mapping[str, Any], *, lsn: int | None, at: datetime = _BOOKED, wrapped: bool = True
) -> ChangeEvent:
    """Return the event of a row given under our names. `op` is c, u, d or r, and a column left out is NULL.

    One that is not `wrapped` has no schema, and has its decimals as strings.
    """
    after = {layout.column(name): row[name] for name in layout.table.key}
    columns = []
    for name, kind in layout.table.columns.items():
        after[layout.column(name)], details = _written(kind, row.get(name), wrapped)
        columns.append({**_SCHEMAS[kind], **details, "optional": True, "field": layout.column(name)})
    microseconds = (at - EPOCH) // timedelta(microseconds=1)
    source = {
        "connector": "postgresql",
        "ts_ms": microseconds // 1_000,
        "ts_us": microseconds,
        "snapshot": "true" if op == "r" else "false",
        "lsn": lsn,
    }
    envelope = {"before": None, "after": None if op == "d" else after, "source": source, "op": op}
    rows = [{"type": "struct", "fields": columns, "optional": True, "field": part} for part in ("before", "after")]
    return a_tombstone(layout, row, wrapped=wrapped)._replace(value=_message(envelope, rows, wrapped))


def a_tombstone(layout: Layout, row: Mapping[str, Any], *, wrapped: bool = True) -> ChangeEvent:
    key = {layout.column(name): row[name] for name in layout.table.key}
    fields = [{"type": "int64" if isinstance(part, int) else "string", "field": name} for name, part in key.items()]
    return ChangeEvent(layout.topic, _message(key, fields, wrapped), None)


def _message(payload: object, fields: object, wrapped: bool) -> bytes:
    schema = {"type": "struct", "fields": fields}
    return exact_json.dumps({"schema": schema, "payload": payload} if wrapped else payload)


def _written(kind: Kind, value: Any, wrapped: bool) -> tuple[Any, dict[str, Any]]:
    """Return the value as it is sent, and what it adds to its column's schema."""
    if value is None or value == UNAVAILABLE:
        return value, {}
    match kind:
        case "decimal" if wrapped:
            whole, _, fraction = f"{value:f}".partition(".")
            unscaled = int(whole + fraction)
            digits = unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)
            return b64encode(digits).decode(), {"parameters": {"scale": str(len(fraction))}}
        case "decimal":
            return f"{value:f}", {}
        case "date":
            return (value - EPOCH.date()).days, {}
        case "time":
            return format_time(value), {}
        case "json":
            return exact_json.dumps(value).decode(), {}
    return value, {}
