from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text

from dfo_postgres.columns import INT64, NAME, Moment, metadata

entries = Table(
    "dfo_quantum_entries",
    metadata,
    # No two indexes lead with the same column, so a query's plan does not depend on statistics.
    Column("sequence", INT64, primary_key=True, autoincrement=False),
    Column("key", NAME, nullable=False),
    Column("record", NAME, nullable=False),
    Column("incarnation", Text, nullable=False),
    Column("record_offset", INT64, nullable=False),
    Column("value", LargeBinary, nullable=False),
    Column("stream", NAME, primary_key=True),
    Column("state", NAME, nullable=False),
    Column("file", INT64),
    Index("dfo_quantum_entries_key", "key", "stream", unique=True),
    Index("dfo_quantum_entries_record", "record"),
    Index("dfo_quantum_entries_state", "state", "stream", "sequence"),
)

files = Table(
    "dfo_quantum_files",
    metadata,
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
    Index("dfo_quantum_files_name", "name", "stream", unique=True),
    Index("dfo_quantum_files_state", "state", "stream"),
)

cut_overs = Table(
    "dfo_quantum_cut_over",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("moment", Moment, nullable=False),
)
