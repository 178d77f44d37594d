"""A counterparty directory kept in a CSV file."""

import reprlib
from collections.abc import Sequence
from pathlib import Path

from attrs import field, frozen

from dfo_files.table import Row, read_table
from dfo_trade_engine.feed.domain.mapping.directory import CLIENT, LIQUIDITY_PROVIDER, Counterparty, party_type


@frozen
class CsvDirectory:
    """A `CounterpartyDirectory` with the columns `name`, `id` and `type`. Each call reads the file anew."""

    path: Path = field(converter=Path)

    def counterparties(self) -> Sequence[Counterparty]:
        return [_counterparty(row) for row in read_table(self.path, ("name", "id", "type"))]


def _counterparty(row: Row) -> Counterparty:
    if not row["name"]:
        raise row.error("the name is blank.")
    if party_type(row["type"]) not in (CLIENT, LIQUIDITY_PROVIDER):
        raise row.error(f"the type is {reprlib.repr(row['type'])}. It must be Client or LiquidityProvider.")
    return Counterparty(row["name"], row.identifier("id") or None, row["type"])
