"""Support's snoozes, its copy of the open failures, and who was mailed what."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

from dfo_postgres.columns import INT64, NAME, Moment

revision = "support_0001"
down_revision = None
branch_labels = ("support",)
depends_on = ("consuming_0001", "feed_0001")


def upgrade() -> None:
    op.create_table(
        "dfo_support_snoozes",
        Column("leg_id", INT64, primary_key=True, autoincrement=False),
        Column("first_seen", Moment, nullable=False),
        Column("until", Moment, nullable=False),
        Column("who", Text, nullable=False),
        Column("why", Text, nullable=False),
    )
    op.create_table(
        "dfo_support_notices",
        Column("leg_id", INT64, primary_key=True, autoincrement=False),
        Column("version", INT64, nullable=False),
        Column("event", LargeBinary, nullable=False),
    )
    op.create_table(
        "dfo_support_recipients",
        Column("address", NAME, primary_key=True),
        Column("mailed_at", Moment),
        Column("reminded_at", Moment, nullable=False),
    )
    op.create_table(
        "dfo_support_told",
        Column("leg_id", INT64, primary_key=True, autoincrement=False),
        Column("address", NAME, primary_key=True),
        Column("first_seen", Moment, nullable=False),
        Column("version", INT64, nullable=False),
        Column("faults", Text, nullable=False),
    )
