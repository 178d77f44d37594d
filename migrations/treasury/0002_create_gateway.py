"""The Quantum gateway's instruments, its files, and the cut-over with which it went live."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, Text

from dfo_postgres.columns import INT64, NAME, Moment

revision = "treasury_0002"
down_revision = "treasury_0001"


def upgrade() -> None:
    op.create_table(
        "dfo_quantum_entries",
        Column("sequence", INT64, primary_key=True, autoincrement=False),
        Column("key", NAME, nullable=False),
        Column("record", NAME, nullable=False),
        Column("incarnation", Text, nullable=False),
        Column("record_offset", INT64, nullable=False),
        Column("value", LargeBinary, nullable=False),
        Column("stream", NAME, primary_key=True),
        Column("state", NAME, nullable=False),
        Column("file", INT64),
    )
    op.create_index("dfo_quantum_entries_key", "dfo_quantum_entries", ["key", "stream"], unique=True)
    op.create_index("dfo_quantum_entries_record", "dfo_quantum_entries", ["record"])
    op.create_index("dfo_quantum_entries_state", "dfo_quantum_entries", ["state", "stream", "sequence"])
    op.create_table(
        "dfo_quantum_files",
        Column("stream", NAME, primary_key=True),
        Column("number", INT64, primary_key=True, autoincrement=False),
        Column("name", NAME, nullable=False),
        Column("state", NAME, nullable=False),
        Column("first", INT64, nullable=False),
        Column("last", INT64, nullable=False),
        Column("instruments", Integer, nullable=False),
        Column("cut_at", Moment, nullable=False),
        Column("staged_as", Text),
        Column("place", Text),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_index("dfo_quantum_files_name", "dfo_quantum_files", ["name", "stream"], unique=True)
    op.create_index("dfo_quantum_files_state", "dfo_quantum_files", ["state", "stream"])
    op.create_table(
        "dfo_quantum_cut_over",
        Column("stream", NAME, primary_key=True),
        Column("moment", Moment, nullable=False),
    )
