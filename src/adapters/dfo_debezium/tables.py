"""What we read of a table, and how one installation names and encodes it."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

type Kind = Literal["text", "integer", "boolean", "decimal", "date", "time", "json"]
"""Read as `str`, `int`, `bool`, `Decimal`, `date`, a `datetime` in UTC, and parsed JSON with exact numbers."""

type TimeUnit = Literal["milliseconds", "microseconds", "nanoseconds"]


@frozen(kw_only=True)
class Table:
    """Under our own names."""

    name: str
    columns: Mapping[str, Kind]
    key: tuple[str, ...] = ("id",)
    """The primary key. Its columns need not be among `columns`."""


@frozen(kw_only=True)
class Encoding:
    """What the operator vouches for where messages come without their schema."""

    decimals_are_strings: bool = False
    timestamp_unit: TimeUnit | None = None


@frozen(kw_only=True)
class Layout:
    table: Table
    topic: str
    renamed: Mapping[str, str] = frozendict()
    """The database's name for each column that it does not call what we do."""
    encoding: Encoding = Encoding()

    def column(self, name: str) -> str:
        return self.renamed.get(name, name)
