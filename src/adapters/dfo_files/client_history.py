"""Reads the file of clients' past branches."""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from attrs import evolve

from dfo_files.table import Row, read_table
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.treasury.entities import BranchPeriod

_LONGEST_NAME = 200


def read_client_history(path: Path) -> list[BranchPeriod]:
    """Return periods that do not overlap, or raise `InputError`. One with no end lasts until the client's next."""
    clients: defaultdict[str, dict[BranchPeriod, Row]] = defaultdict(dict)
    for row in read_table(path, ["client_id", "branch", "valid_from"], ["valid_to"]):
        period = _period(row)
        clients[period.client_id].setdefault(period, row)
    if not clients:
        raise InputError(f"{str(path)!r} has a header and no rows.")
    return [period for rows in clients.values() for period in _joined(rows)]


def _joined(rows: dict[BranchPeriod, Row]) -> list[BranchPeriod]:
    ordered = sorted(rows, key=lambda period: period.valid_from)
    joined = []
    for period, following in pairwise(ordered):
        end = period.valid_to or following.valid_from
        if not period.valid_from < end <= following.valid_from:
            raise rows[following].error(f"the period overlaps that of line {rows[period].line}, for the same client.")
        joined.append(evolve(period, valid_to=end))
    return [*joined, ordered[-1]]


def _period(row: Row) -> BranchPeriod:
    start, end = _time(row, "valid_from"), _time(row, "valid_to") if row["valid_to"] else None
    if end is not None and end <= start:
        raise row.error("valid_to must be after valid_from. A period does not include its end.")
    return BranchPeriod(client_id=_name(row, "client_id"), branch=_name(row, "branch"), valid_from=start, valid_to=end)


def _name(row: Row, column: str) -> str:
    if not (0 < len(row[column]) <= _LONGEST_NAME and row[column].isprintable()):
        raise row.error(f"{column} must be one line of 1 to {_LONGEST_NAME} visible characters.")
    return row[column]


def _time(row: Row, column: str) -> datetime:
    try:
        moment = datetime.fromisoformat(row[column])
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        raise row.error(f"{column} must be written like 2023-04-01 or 2023-04-01T10:00:00+01:00.") from None
