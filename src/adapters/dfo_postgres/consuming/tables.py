from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text, text

from dfo_postgres.columns import INT64, NAME, Moment, metadata

positions = Table(
    "dfo_consumer_positions",
    metadata,
    Column("stream", NAME, primary_key=True),
    Column("topic", NAME, primary_key=True),
    Column("incarnation", NAME, primary_key=True),
    Column("partition_number", Integer, primary_key=True, autoincrement=False),
    Column("next_offset", INT64, nullable=False),
)

versions = Table(
    "dfo_consumer_versions",
    metadata,
    # The key leads, so that no plan can read a whole stream to find a few keys.
    Column("key", NAME, primary_key=True),
    Column("stream", NAME, primary_key=True),
    Column("version", INT64, nullable=False),
    Column("previous", INT64),  # Carries each row's expected version into the upsert that checks it.
    sqlite_with_rowid=False,
)

_WAITS, _RETRIES = text("waits_for IS NOT NULL"), text("retry_at IS NOT NULL")

held = Table(
    "dfo_held",
    metadata,
    Column("sequence", INT64, primary_key=True),
    Column("stream", NAME, nullable=False),
    Column("key", NAME, nullable=False),
    Column("version", INT64),
    Column("kind", NAME, nullable=False),
    Column("reason", Text, nullable=False),
    Column("waits_for", NAME),
    Column("since", Moment, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("retry_at", Moment),
    Column("topic", Text, nullable=False),
    Column("incarnation", Text, nullable=False),
    Column("partition_number", Integer, nullable=False),
    Column("record_offset", INT64, nullable=False),
    Column("record_key", LargeBinary),
    Column("record_value", LargeBinary),
    # Each query can use only the index meant for it, so its plan does not depend on statistics.
    Index("dfo_held_key", "key", "stream"),
    Index("dfo_held_kind", "kind", "stream", "sequence"),
    Index("dfo_held_waits_for", "waits_for", "stream", "sequence", postgresql_where=_WAITS, sqlite_where=_WAITS),
    Index("dfo_held_retry_at", "stream", "retry_at", "sequence", postgresql_where=_RETRIES, sqlite_where=_RETRIES),
    sqlite_autoincrement=True,
)
