"""Leases, outboxes, bindings and alerts."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text, UniqueConstraint

from dfo_postgres.columns import INT64, NAME, Moment

revision = "delivery_0001"
down_revision = None
branch_labels = ("delivery",)
depends_on = None


def upgrade() -> None:
    op.create_table(
        "dfo_leases",
        Column("stream", NAME, primary_key=True),
        Column("fence", INT64, nullable=False),
        Column("expires_at", Moment),
        UniqueConstraint("stream", "fence", name="dfo_leases_fence"),
    )
    op.create_table(
        "dfo_outbox",
        Column("stream", NAME, primary_key=True),
        Column("last_sequence", INT64, primary_key=True, autoincrement=False),
        Column("first_sequence", INT64, nullable=False),
        Column("message_keys", Text, nullable=False),  # A JSON array.
        Column("messages", LargeBinary, nullable=False),  # Zstandard over MessagePack: [[topic, key, value], ...]
    )
    op.create_table(
        "dfo_outbox_marks",
        Column("stream", NAME, primary_key=True),
        Column("mark", NAME, primary_key=True),
        Column("sequence", INT64, nullable=False),
    )
    op.create_table(
        "dfo_bindings",
        Column("stream", NAME, primary_key=True),
        Column("topic", NAME, primary_key=True),
        Column("place", Text, nullable=False),
        Column("partitions", Integer, nullable=False),
        Column("offsets", Text, nullable=False),
    )
    op.create_table(
        "dfo_alerts",
        Column("stream", NAME, primary_key=True),
        Column("kind", NAME, primary_key=True),
        Column("subject", NAME, primary_key=True),
        Column("message", Text, nullable=False),
        Column("since", Moment, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # A parcel comes compressed, and is gone within moments.
        op.execute(
            "ALTER TABLE dfo_outbox ALTER messages SET STORAGE EXTERNAL, ALTER message_keys SET STORAGE EXTERNAL"
        )
