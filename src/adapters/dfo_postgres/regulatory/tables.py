"""Each `body` is a record as UTF-8 JSON. The other columns are only for finding it."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table

from dfo_postgres.columns import NAME, Moment, metadata

cases = Table(
    "dfo_regulatory_cases",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("state", NAME, nullable=False),
    Column("due_at", Moment),
    Column("owed_since", Moment),
    Column("body", LargeBinary, nullable=False),
    Index("dfo_regulatory_cases_state", "state", "due_at"),
)

# A case's trade and verdict, which are most of its bytes and stay the same while it is sent and answered.
facts = Table(
    "dfo_regulatory_facts",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# Apart from the cases, so that its scattered index is written once for each and not at every step.
trns = Table(
    "dfo_regulatory_trns",
    metadata,
    Column("trn", NAME, primary_key=True),
    Column("key", NAME, nullable=False),
)

waits = Table(
    "dfo_regulatory_waits",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("wait", NAME, primary_key=True),
    Index("dfo_regulatory_waits_wait", "wait"),
)

files = Table(
    "dfo_regulatory_files",
    metadata,
    Column("id", NAME, primary_key=True),
    Column("ask_at", Moment, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("dfo_regulatory_files_ask_at", "ask_at"),
)

trail = Table(
    "dfo_regulatory_trail",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

gate = Table(
    "dfo_regulatory_gate",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)
