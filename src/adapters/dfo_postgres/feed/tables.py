"""The ledger and the sightings have a column for each field of their record, in the same order."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text, TextClause, text

from dfo_postgres.columns import INT64, NAME, Moment, metadata

# SQLite uses a partial index only for a query that repeats its condition word for word.
UNDELETED = text("presence <> 'deleted'")
TO_FOLLOW_UP = text("follow_up IN ('recheck', 'released')")
HELD = text("follow_up = 'held'")
WAITING = text("waits_for IS NOT NULL")
OPEN = text("status = 'open'")


def _partial(name: str, *columns: str, where: TextClause) -> Index:
    return Index(name, *columns, postgresql_where=where, sqlite_where=where)


ledger = Table(
    "dfo_feed_ledger",
    metadata,
    Column("id", NAME, primary_key=True),
    Column("holder", INT64, nullable=False),
    Column("version", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("client_id", Text),
    Column("content_hash", LargeBinary, nullable=False),
    Column("event_time", Moment, nullable=False),
    Column("event", LargeBinary, nullable=False),
    Index("dfo_feed_ledger_holder", "holder"),
)

sightings = Table(
    "dfo_feed_sightings",
    metadata,
    Column("leg_id", INT64, primary_key=True, autoincrement=False),
    Column("updated_at", Moment, nullable=False),
    Column("counterparty", NAME),
    Column("book", NAME),
    Column("waits_for", NAME),
    Column("follow_up", Text),
    Column("held_for", Text),
    Column("suspect_hash", LargeBinary),
    Column("suspect_since", Moment),
    Column("presence", Text, nullable=False),
    Column("missed_in_sweep", Integer),
    _partial("dfo_feed_sightings_updated", "updated_at", "leg_id", where=UNDELETED),
    _partial("dfo_feed_sightings_to_follow_up", "leg_id", where=TO_FOLLOW_UP),
    _partial("dfo_feed_sightings_held", "held_for", where=HELD),
    _partial("dfo_feed_sightings_waiting", "waits_for", where=WAITING),
)

failures = Table(
    "dfo_feed_failures",
    metadata,
    Column("leg_id", INT64, primary_key=True, autoincrement=False),
    Column("status", Text, nullable=False),
    Column("first_seen", Moment, nullable=False),
    Column("changed_at", Moment, nullable=False),
    Column("id", NAME),
    Column("trade_code", NAME),
    Column("event", LargeBinary, nullable=False),
    _partial("dfo_feed_failures_open", "leg_id", where=OPEN),
    Index("dfo_feed_failures_id", "id"),
    Index("dfo_feed_failures_trade_code", "trade_code"),
)

# Each failure that has ended. A leg's row above is overwritten if it fails again.
episodes = Table(
    "dfo_feed_episodes",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("opened_at", Moment, nullable=False),
    Column("closed_at", Moment, nullable=False),
    Index("dfo_feed_episodes_closed", "closed_at"),
)

bookmarks = Table(
    "dfo_feed_bookmarks",
    metadata,
    Column("name", NAME, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)
