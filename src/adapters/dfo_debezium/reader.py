"""Turns a table's change events into `RowChange`s, each with the key and version that the kit deduplicates on."""

from base64 import b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from dfo_debezium.tables import Layout
from dfo_debezium.values import EPOCH, READERS, Schema, UnreadableError
from dfo_trade_engine.consuming.changes import Operation, RowChange
from dfo_trade_engine.consuming.records import Incoming, Reader, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events import exact_json

UNAVAILABLE = "__debezium_unavailable_value"

_UNCHANGED = (UNAVAILABLE, b64encode(UNAVAILABLE.encode()).decode())
_OPERATIONS: dict[str, Operation] = {"c": "create", "u": "update", "d": "delete", "r": "snapshot"}
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError)


def changes_of(layout: Layout, *, tombstones: bool = False) -> Reader[RowChange]:
    """Return the reader of a table's topic.

    With `tombstones`, a tombstone is one more deletion, since on a compacted topic it may be all that is left of
    one. It has no position, so a repeat cannot be told: use it only for a table whose ids are never used again.
    """

    def read(record: Record) -> Incoming[RowChange] | None:
        try:
            envelope, schema = _unwrapped(record.value)
            if envelope is None:
                return _incoming(_tombstone(layout, record)) if tombstones else None
            if envelope["op"] == "m":
                return None
            return _incoming(_change(layout, record, envelope, schema))
        except _MALFORMED as error:
            raise InputError(f"Not a Debezium change event of {layout.table.name} in JSON.") from error

    return read


def _incoming(change: RowChange) -> Incoming[RowChange]:
    # A transaction that was open during a snapshot is streamed after it, but with positions from before it.
    # So the two are never compared, and snapshot rows have a series of versions of their own.
    apart = change.operation == "snapshot" and change.position is not None
    return Incoming(f"snapshot:{change.key}" if apart else change.key, change.position, change)


def _unwrapped(message: bytes | None) -> tuple[Any, Schema]:
    document = None if message is None else exact_json.loads_strictly(message)
    if isinstance(document, dict) and document.keys() == {"schema", "payload"}:
        return document["payload"], document["schema"] or {}
    return document, {}


def _tombstone(layout: Layout, record: Record) -> RowChange:
    row_id = _row_id(layout, record, None)
    return RowChange(
        table=layout.table.name, id=row_id, operation="delete", values={}, position=None, committed_at=None
    )


def _change(layout: Layout, record: Record, envelope: Mapping[str, Any], schema: Schema) -> RowChange:
    if envelope["op"] == "t":
        raise InputError(f"{layout.table.name} was truncated, and the event does not say which rows it held.")
    operation, source = _OPERATIONS[envelope["op"]], envelope["source"]
    position = source.get("lsn")
    # Only the rows of an incremental snapshot come without a position.
    if type(position) is not int and not (position is None and operation == "snapshot"):
        raise InputError(f"A change of {layout.table.name} has no source.lsn, so a repeat could not be told.")
    deleted = operation == "delete"
    return RowChange(
        table=layout.table.name,
        id=_row_id(layout, record, envelope.get("before" if deleted else "after")),
        operation=operation,
        values={} if deleted else _values(layout, envelope["after"], _column_schemas(schema)),
        position=position,
        committed_at=_committed_at(source),
    )


def _row_id(layout: Layout, record: Record, row: Mapping[str, Any] | None) -> str:
    key = _unwrapped(record.key)[0] or row or {}
    parts = [key.get(layout.column(name)) for name in layout.table.key]
    if any(type(part) not in (int, str) for part in parts):
        columns = ", ".join(map(layout.column, layout.table.key))
        raise InputError(f"A change of {layout.table.name} has no {columns} in its key. Check DFO_BOS_NAMES.")
    return str(parts[0]) if len(parts) == 1 else exact_json.dumps(parts).decode()


def _committed_at(source: Mapping[str, Any]) -> datetime:
    return EPOCH + timedelta(microseconds=source.get("ts_us") or source["ts_ms"] * 1_000)


def _column_schemas(envelope: Schema) -> Mapping[str, Schema]:
    rows = (part for part in envelope.get("fields", ()) if part["field"] == "after")
    return {column["field"]: column for row in rows for column in row["fields"]}


def _values(layout: Layout, row: Mapping[str, Any], schemas: Mapping[str, Schema]) -> dict[str, Any]:
    values = {}
    for name, kind in layout.table.columns.items():
        column = layout.column(name)
        if column not in row:
            raise InputError(f"{layout.table.name} has no column {column}. Check DFO_BOS_NAMES.")
        if (value := row[column]) in _UNCHANGED:
            continue
        try:
            values[name] = None if value is None else READERS[kind](value, schemas.get(column, {}), layout.encoding)
        except UnreadableError as error:
            raise InputError(f"{layout.table.name}.{column} {error}.") from error
        except _MALFORMED as error:
            raise InputError(f"{layout.table.name}.{column} is not a valid {kind}.") from error
    return values
