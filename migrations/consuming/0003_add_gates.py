"""The prerequisites that each gate knows to be present, and its locks."""

from alembic import op
from sqlalchemy import Boolean, Column

from dfo_postgres.columns import NAME

revision = "consuming_0003"
down_revision = "consuming_0002"


def upgrade() -> None:
    op.create_table(
        "dfo_gate_names",
        Column("name", NAME, primary_key=True),
        Column("stream", NAME, primary_key=True),
        Column("present", Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
