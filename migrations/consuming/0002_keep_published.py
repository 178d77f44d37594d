"""The last message of each key that a consumer has published."""

from alembic import op
from sqlalchemy import Column, LargeBinary

from dfo_postgres.columns import INT64, NAME

revision = "consuming_0002"
down_revision = "consuming_0001"


def upgrade() -> None:
    op.create_table(
        "dfo_consumer_published",
        Column("key", NAME, primary_key=True),
        Column("stream", NAME, primary_key=True),
        Column("topic", NAME, primary_key=True),
        Column("version", INT64, nullable=False),
        Column("value", LargeBinary, nullable=False),
    )
