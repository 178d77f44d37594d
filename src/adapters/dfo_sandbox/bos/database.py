"""Tables whose every change gives an event, as Debezium writes it with no schemas and decimals as strings."""

import json
from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

type Row = dict[str, Any]

_EPOCH = date(1970, 1, 1)


class Change(NamedTuple):
    table: str
    key: str
    value: bytes


class Database:
    def __init__(self, clock: Callable[[], datetime]) -> None:
        self.clock = clock
        self.tables: defaultdict[str, dict[str, Row]] = defaultdict(dict)
        self._changes: list[Change] = []
        self._position = 0
        self._last_id = 7000

    def insert(self, table: str, **columns: Any) -> str:
        self._last_id += 1
        row = {"id": str(self._last_id), "created_at": self.clock(), **columns}
        self.tables[table][row["id"]] = row
        self._log(table, "c", row)
        return str(row["id"])

    def update(self, table: str, id_: str, **columns: Any) -> None:
        self.tables[table][id_].update(columns)
        self._log(table, "u", self.tables[table][id_])

    def delete(self, table: str, id_: str) -> None:
        self._log(table, "d", self.tables[table].pop(id_))

    def where(self, table: str, **columns: Any) -> list[str]:
        return [id_ for id_, row in self.tables[table].items() if columns.items() <= row.items()]

    def snapshot(self) -> None:
        """Forget the changes so far and give each row as it stands, as a new connector does."""
        self._changes.clear()
        for table, rows in self.tables.items():
            for row in rows.values():
                self._log(table, "r", row)

    def take_changes(self) -> list[Change]:
        """Return the changes since the last call."""
        taken, self._changes = self._changes, []
        return taken

    def _log(self, table: str, op: str, row: Row) -> None:
        self._position += 1
        key = {"id": row["id"]}
        envelope = {
            "before": key if op == "d" else None,
            "after": None if op == "d" else row,
            "source": {"lsn": self._position, "ts_ms": round(self.clock().timestamp() * 1000)},
            "op": op,
        }
        self._changes.append(Change(table, json.dumps(key), json.dumps(envelope, default=_written).encode()))


def _written(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return (value - _EPOCH).days if isinstance(value, date) else str(value)
