"""Consumers' positions, versions and held messages."""

from alembic import op
from sqlalchemy import Column, Index, Integer, LargeBinary, Text, text

from dfo_postgres.columns import INT64, NAME, Moment

revision = "consuming_0001"
down_revision = None
branch_labels = ("consuming",)
depends_on = "delivery_0001"

_WAITS, _RETRIES = text("waits_for IS NOT NULL"), text("retry_at IS NOT NULL")


def upgrade() -> None:
    op.create_table(
        "dfo_consumer_positions",
        Column("stream", NAME, primary_key=True),
        Column("topic", NAME, primary_key=True),
        Column("incarnation", NAME, primary_key=True),
        Column("partition_number", Integer, primary_key=True, autoincrement=False),
        Column("next_offset", INT64, nullable=False),
    )
    op.create_table(
        "dfo_consumer_versions",
        Column("key", NAME, primary_key=True),
        Column("stream", NAME, primary_key=True),
        Column("version", INT64, nullable=False),
        Column("previous", INT64),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "dfo_held",
        Column("sequence", INT64, primary_key=True),
        Column("stream", NAME, nullable=False),
        Column("key", NAME, nullable=False),
        Column("version", INT64),
        Column("kind", NAME, nullable=False),
        Column("reason", Text, nullable=False),
        Column("waits_for", NAME),
        Column("since", Moment, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("retry_at", Moment),
        Column("topic", Text, nullable=False),
        Column("incarnation", Text, nullable=False),
        Column("partition_number", Integer, nullable=False),
        Column("record_offset", INT64, nullable=False),
        Column("record_key", LargeBinary),
        Column("record_value", LargeBinary),
        Index("dfo_held_key", "key", "stream"),
        Index("dfo_held_kind", "kind", "stream", "sequence"),
        Index("dfo_held_waits_for", "waits_for", "stream", "sequence", postgresql_where=_WAITS, sqlite_where=_WAITS),
        Index("dfo_held_retry_at", "stream", "retry_at", "sequence", postgresql_where=_RETRIES, sqlite_where=_RETRIES),
        sqlite_autoincrement=True,
    )
