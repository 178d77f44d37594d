"""Column types that behave alike on Postgres and SQLite."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, MetaData, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

metadata = MetaData()

NAME = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that sorts as it does in Python, whatever the database's locale."""

INT64 = BigInteger().with_variant(Integer(), "sqlite")
"""As a primary key, SQLite makes this the row id and so needs no second index."""


class Moment(TypeDecorator[datetime]):
    """An aware time, exact to the microsecond, that comes back as UTC. SQLite keeps it as sortable text."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else DateTime(timezone=True)

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | str | None:
        if value is None or dialect.name != "sqlite":
            return value
        return value.astimezone(UTC).isoformat(timespec="microseconds")

    def process_result_value(self, value: datetime | str | None, dialect: Dialect) -> datetime | None:
        if isinstance(value, str):
            return datetime.fromisoformat(value)
        return value and value.astimezone(UTC)
