from sqlalchemy import Column, Integer, LargeBinary, Table, Text, UniqueConstraint

from dfo_postgres.columns import INT64, NAME, Moment, metadata

leases = Table(
    "dfo_leases",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("fence", INT64, nullable=False),
    Column("expires_at", Moment),  # Null once given up.
    # Makes the fence a key column, which Postgres lets nobody change under FOR KEY SHARE.
    UniqueConstraint("stream", "fence", name="dfo_leases_fence"),
)

outbox = Table(
    "dfo_outbox",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("last_sequence", INT64, primary_key=True, autoincrement=False),
    Column("first_sequence", INT64, nullable=False),
    Column("message_keys", Text, nullable=False),  # A JSON array.
    Column("messages", LargeBinary, nullable=False),  # Zstandard over MessagePack: [[topic, key, value], ...]
)

outbox_marks = Table(
    "dfo_outbox_marks",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("mark", NAME, primary_key=True),
    Column("sequence", INT64, nullable=False),
)

bindings = Table(
    "dfo_bindings",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("topic", NAME, primary_key=True),
    Column("place", Text, nullable=False),
    Column("partitions", Integer, nullable=False),
    Column("offsets", Text, nullable=False),  # JSON: [[partition, offset], ...]
)

alerts = Table(
    "dfo_alerts",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("kind", NAME, primary_key=True),
    Column("subject", NAME, primary_key=True),
    Column("message", Text, nullable=False),
    Column("since", Moment, nullable=False),
)
