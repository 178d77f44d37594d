"""Reads the rows in which BOS serialises its instruments, many to a row."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.consuming.records import Incoming, Reader, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.events.instrument import CREATION_ORDER, DEAL_SET_SPOT_BOOK, END_OF_DAY_RECON, Action
from dfo_trade_engine.treasury.service.claims import Claim, as_fields

ACTIONS: Mapping[str, Action] = {
    "create": "create",
    "update": "update",
    "delete": "delete",
    "drawdown": "create",
    "rollback": "delete",
    "fixrate": "update",
    "feeupdate": "update",
    "cancelfee": "delete",
}
"""What each of BOS's actions does to the record that it names."""

_TYPES = (*CREATION_ORDER, DEAL_SET_SPOT_BOOK, END_OF_DAY_RECON)
_SCALARS = frozenset((str, int, bool, Decimal, type(None)))
_LONGEST_ID = 100
_LARGEST_EXPONENT = 100
_LONGEST_STATE = 100_000


class SerialisedRow(NamedTuple):
    key: str
    claims: list[Claim]
    faults: list[str]
    """Why each of the other instruments cannot be read. They hold back nothing else in the row."""
    record: Record


def serialised_rows(changes: Reader[RowChange]) -> Reader[SerialisedRow]:
    """Return the reader of the rows, given that of the table's changes."""

    def read(record: Record) -> Incoming[SerialisedRow] | None:
        incoming = changes(record)
        # A row that is pruned takes nothing back.
        if incoming is None or "instruments" not in incoming.event.values:
            return None
        # It has no version, or a row that was held for one instrument would be dropped as a repeat on replay.
        return Incoming(incoming.event.key, None, _row(incoming.event, record))

    return read


def _row(change: RowChange, record: Record) -> SerialisedRow:
    type_, instruments, read_at = (change.values.get(name) for name in ("instrument_type", "instruments", "read_at"))
    if type_ not in _TYPES:
        raise InputError(f"Row {change.id} has the unknown instrument type {quote(type_, 40)!r}.")
    if not (isinstance(instruments, list) and read_at and change.id.isdecimal()):
        raise InputError(f"Row {change.id} needs a whole number as its id, a list of instruments and a read_at.")
    row = SerialisedRow(change.key, [], [], record)
    for index, instrument in enumerate(instruments):
        try:
            row.claims.append(_claim(type_, instrument, read_at, (int(change.id), index), f"{change.key}:{index}"))
        except InputError as error:
            row.faults.append(f"Instrument {index} of row {change.id} {error}.")
    if deletions := {claim.id: place for place, claim in enumerate(row.claims) if claim.deleted}:
        for place, claim in enumerate(row.claims):
            if place < deletions.get(claim.id, 0):
                row.claims[place] = replace(claim, is_superseded=True)
    return row


def _claim(type_: str, instrument: Any, read_at: datetime, row: tuple[int, int], source: str) -> Claim:
    if not isinstance(instrument, dict):
        raise InputError("is not an object")
    if not (kinds := set(map(type, instrument.values()))) <= _SCALARS:
        raise InputError("has a list or an object as a value")
    if Decimal in kinds and any(
        abs(value.adjusted()) > _LARGEST_EXPONENT for value in instrument.values() if type(value) is Decimal
    ):
        raise InputError("has a number out of range")
    fields = as_fields(instrument)
    if sum(map(len, fields.values())) > _LONGEST_STATE:
        raise InputError(f"has over {_LONGEST_STATE:,} characters")
    named, subtype, id_ = fields.pop("action", ""), fields.pop("subtype", ""), fields.pop("id", "")
    if (action := ACTIONS.get(named)) is None:
        raise InputError(f"has the unknown action {quote(named, 40)!r}")
    if not (0 < len(id_) <= _LONGEST_ID and id_.isprintable()):
        raise InputError("has no usable id")
    return Claim(
        owner="bos",
        type=type_,
        subtype=subtype,
        id=id_,
        fields=fields,
        at=read_at,
        source=source,
        deleted=action == "delete",
        row=row,
        is_creation=action == "create",
    )
