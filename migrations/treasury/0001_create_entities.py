"""What treasury reporting knows of BOS, the imported client history, and each broker deal's entity and branch."""

from alembic import op
from sqlalchemy import Column, LargeBinary, Text

from dfo_postgres.columns import NAME, Moment

revision = "treasury_0001"
down_revision = None
branch_labels = ("treasury",)
depends_on = ("consuming_0003",)


def upgrade() -> None:
    op.create_table(
        "dfo_treasury_facts",
        Column("key", NAME, primary_key=True),
        Column("owner", NAME, nullable=False, index=True),
        Column("value", LargeBinary, nullable=False),
    )
    op.create_table(
        "dfo_treasury_client_history",
        Column("client_id", NAME, primary_key=True),
        Column("valid_from", Moment, primary_key=True),
        Column("valid_to", Moment),
        Column("branch", Text, nullable=False),
    )
    op.create_table(
        "dfo_treasury_outcomes",
        Column("broker_deal_id", NAME, primary_key=True),
        Column("entity", Text),
        Column("branch", Text),
        Column("waits_for", Text),
        Column("trade", NAME, index=True),
        Column("forward", NAME, index=True),
        Column("client_id", NAME, index=True),
        Column("booked_at", Moment),
    )
    op.execute(
        "CREATE VIEW dfo_broker_deal_entities AS "
        "SELECT broker_deal_id, entity, branch, trade, client_id, waits_for FROM dfo_treasury_outcomes"
    )
