"""Tells when a rival transaction has reached a lock, so that a race needs no sleep."""

from sqlalchemy import text

from tests.waiting import eventually

_BLOCKED = text("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")


def is_blocked(engine, future):
    """Wait until the future's work has ended or waits for a lock in Postgres, and say whether it waits."""

    def has_stopped():
        with engine.connect() as connection:
            return future.done() or connection.scalar(_BLOCKED)

    eventually(has_stopped)
    return not future.done()
