"""Transaction reporting's cases, files in flight, audit trail and shared gate."""

from alembic import op
from sqlalchemy import Column, Index, Integer, LargeBinary

from dfo_postgres.columns import NAME, Moment

revision = "regulatory_0001"
down_revision = None
branch_labels = ("regulatory",)
depends_on = ("consuming_0001",)


def upgrade() -> None:
    op.create_table(
        "dfo_regulatory_cases",
        Column("key", NAME, primary_key=True),
        Column("state", NAME, nullable=False),
        Column("due_at", Moment),
        Column("owed_since", Moment),
        Column("body", LargeBinary, nullable=False),
        Index("dfo_regulatory_cases_state", "state", "due_at"),
    )
    op.create_table(
        "dfo_regulatory_facts",
        Column("key", NAME, primary_key=True),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "dfo_regulatory_trns",
        Column("trn", NAME, primary_key=True),
        Column("key", NAME, nullable=False),
    )
    op.create_table(
        "dfo_regulatory_waits",
        Column("key", NAME, primary_key=True),
        Column("wait", NAME, primary_key=True),
        Index("dfo_regulatory_waits_wait", "wait"),
    )
    op.create_table(
        "dfo_regulatory_files",
        Column("id", NAME, primary_key=True),
        Column("ask_at", Moment, nullable=False),
        Column("body", LargeBinary, nullable=False),
        Index("dfo_regulatory_files_ask_at", "ask_at"),
    )
    op.create_table(
        "dfo_regulatory_trail",
        Column("key", NAME, primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "dfo_regulatory_gate",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("body", LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # A manifest is usually gone within moments, and compressing it would hold up every other writer.
        op.execute("ALTER TABLE dfo_regulatory_files ALTER body SET STORAGE EXTERNAL")
