"""Transaction reporting's CSV files: reference data, and the TRNs that an earlier system has reported."""

import re
import reprlib
from pathlib import Path
from threading import Lock
from typing import Any

from dfo_files.table import Row, read_table
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.regulatory.domain.identifiers import is_trn
from dfo_trade_engine.regulatory.domain.normalising import reference_key
from dfo_trade_engine.regulatory.reference import Kind, Need, Reference, ReferenceDataError, Scope

_SCOPES = {"commercial-payments": "counterparty", "no-venue-underlying": "instrument"}


class CsvReference:
    """A `ReferenceSource` that reads its file again whenever it changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = Lock()
        self._stamp: object = None
        self._content: dict[Need, Reference] | str = "Reference data has not been read."

    def look_up(self, kind: Kind, key: str) -> Reference | None:
        with self._lock:
            try:
                found = self._path.stat()
            except OSError as error:
                raise ReferenceDataError(f"{self._path} cannot be read: {error.strerror}.") from None
            if (stamp := (found.st_ino, found.st_mtime_ns, found.st_size)) != self._stamp:
                try:
                    self._content = read_references(self._path)
                except InputError as error:
                    self._content = str(error)
                self._stamp = stamp
            if isinstance(self._content, str):
                raise ReferenceDataError(self._content)
            return self._content.get((kind, key))


def read_references(path: Path) -> dict[Need, Reference]:
    """A bad identifier is let through, so that it holds its own trades and no others."""
    found: dict[Need, Reference] = {}
    for row in read_table(path, ("kind", "key", "id"), ("scheme", "country", "capacity", "scope")):
        kind: Any = row["kind"].lower()
        scope: Any = re.sub("[ _]", "-", row["scope"].lower())
        if kind not in choices(Kind):
            raise row.error(f"the kind is {reprlib.repr(row['kind'])}. It must be counterparty, instrument or trader.")
        if scope not in choices(Scope) or _SCOPES.get(scope, kind) != kind:
            allowed = " or ".join(f"{name} ({owner})" for name, owner in _SCOPES.items())
            raise row.error(f"the scope is {reprlib.repr(row['scope'])}. It must be blank, {allowed}.")
        codes = {name: row[name].upper() for name in ("id", "scheme", "country", "capacity")}
        reference = Reference(scope=scope, **codes)
        if found.setdefault((kind, reference_key(_name(row, "key"))), reference) != reference:
            raise row.error(f"the {kind} {reprlib.repr(row['key'])} has an earlier row that says otherwise.")
    return found


def read_reported(path: Path) -> dict[str, str]:
    """Return each trade's TRN."""
    found: dict[str, str] = {}
    for row in read_table(path, ("trade_id", "trn"), max_bytes=2**29):
        trade, trn = _name(row, "trade_id"), _name(row, "trn").upper()
        # Another source's ids may have small letters, and Ebury's own never do.
        trade = storable_key(trade.upper() if trade.upper().startswith("EBFX") else trade)
        if not is_trn(trn):
            raise row.error(f"the TRN {reprlib.repr(trn)} must be up to 52 letters and digits.")
        if found.setdefault(trade, trn) != trn:
            raise row.error(f"{reprlib.repr(trade)} has an earlier row with another TRN.")
    return found


def _name(row: Row, column: str) -> str:
    if not row[column]:
        raise row.error(f"the {column} is blank.")
    return row.identifier(column)
