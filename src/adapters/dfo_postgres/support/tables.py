from sqlalchemy import Column, LargeBinary, Table, Text

from dfo_postgres.columns import INT64, NAME, Moment, metadata

snoozes = Table(
    "dfo_support_snoozes",
    metadata,
    Column("leg_id", INT64, primary_key=True, autoincrement=False),
    Column("first_seen", Moment, nullable=False),
    Column("until", Moment, nullable=False),
    Column("who", Text, nullable=False),
    Column("why", Text, nullable=False),
)

notices = Table(
    "dfo_support_notices",
    metadata,
    Column("leg_id", INT64, primary_key=True, autoincrement=False),
    Column("version", INT64, nullable=False),
    Column("event", LargeBinary, nullable=False),
)

recipients = Table(
    "dfo_support_recipients",
    metadata,
    Column("address", NAME, primary_key=True),
    Column("mailed_at", Moment),
    Column("reminded_at", Moment, nullable=False),
)

told = Table(
    "dfo_support_told",
    metadata,
    Column("leg_id", INT64, primary_key=True, autoincrement=False),
    Column("address", NAME, primary_key=True),
    Column("first_seen", Moment, nullable=False),
    Column("version", INT64, nullable=False),
    Column("faults", Text, nullable=False),  # A JSON array.
)
