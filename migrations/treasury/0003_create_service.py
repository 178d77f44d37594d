"""The treasury service's ledger of records, its changes of owner, and the ICE failures that are open."""

from alembic import op
from sqlalchemy import Column, LargeBinary, text

from dfo_postgres.columns import INT64, NAME, Moment

revision = "treasury_0003"
down_revision = "treasury_0002"


def upgrade() -> None:
    op.create_table(
        "dfo_treasury_ledger",
        Column("record", NAME, primary_key=True),
        Column("pending_type", NAME),
        Column("due_at", Moment),
        Column("entry", LargeBinary, nullable=False),
    )
    for name, column in (("pending", "pending_type"), ("due", "due_at")):
        is_set = text(f"{column} IS NOT NULL")
        op.create_index(
            f"dfo_treasury_ledger_{name}", "dfo_treasury_ledger", [column], postgresql_where=is_set, sqlite_where=is_set
        )
    op.create_table(
        "dfo_treasury_switches",
        Column("sequence", INT64, primary_key=True, autoincrement=False),
        Column("switch", LargeBinary, nullable=False),
    )
    op.create_table(
        "dfo_treasury_ice_failures",
        Column("leg", NAME, primary_key=True),
        Column("trade_id", NAME),
        Column("event", LargeBinary, nullable=False),
    )
