"""The feed's ledger, sightings, failures and bookmarks."""

from alembic import op
from sqlalchemy import Column, Index, Integer, LargeBinary, Text, text

from dfo_postgres.columns import INT64, NAME, Moment

revision = "feed_0001"
down_revision = None
branch_labels = ("feed",)
depends_on = "delivery_0001"


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, postgresql_where=text(where), sqlite_where=text(where))


def upgrade() -> None:
    op.create_table(
        "dfo_feed_ledger",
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
    op.create_table(
        "dfo_feed_sightings",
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
        _partial("dfo_feed_sightings_updated", "updated_at", "leg_id", where="presence <> 'deleted'"),
        _partial("dfo_feed_sightings_to_follow_up", "leg_id", where="follow_up IN ('recheck', 'released')"),
        _partial("dfo_feed_sightings_held", "held_for", where="follow_up = 'held'"),
        _partial("dfo_feed_sightings_waiting", "waits_for", where="waits_for IS NOT NULL"),
    )
    op.create_table(
        "dfo_feed_failures",
        Column("leg_id", INT64, primary_key=True, autoincrement=False),
        Column("status", Text, nullable=False),
        Column("first_seen", Moment, nullable=False),
        Column("changed_at", Moment, nullable=False),
        Column("id", NAME),
        Column("trade_code", NAME),
        Column("event", LargeBinary, nullable=False),
        _partial("dfo_feed_failures_open", "leg_id", where="status = 'open'"),
        Index("dfo_feed_failures_id", "id"),
        Index("dfo_feed_failures_trade_code", "trade_code"),
    )
    op.create_table(
        "dfo_feed_episodes",
        Column("key", NAME, primary_key=True),
        Column("opened_at", Moment, nullable=False),
        Column("closed_at", Moment, nullable=False),
        Index("dfo_feed_episodes_closed", "closed_at"),
    )
    op.create_table(
        "dfo_feed_bookmarks",
        Column("name", NAME, primary_key=True),
        Column("value", LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Compressing an event of a few kilobytes costs more than all the rest of storing it.
        op.execute("ALTER TABLE dfo_feed_ledger SET (toast_tuple_target = 8160)")
