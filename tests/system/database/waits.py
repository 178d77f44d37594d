"""Waits for something to happen, so that a slow machine makes a test slower and not wrong."""

import time

from sqlalchemy import text

_PATIENCE_SECONDS = 60
_BLOCKED = text("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")


def eventually(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"It did not happen within {_PATIENCE_SECONDS} seconds."
        time.sleep(0.01)


def is_blocked(engine, future):
    """Wait until the future's work has ended or waits for a lock in Postgres, and say whether it waits."""

    def has_stopped():
        with engine.connect() as connection:
            return future.done() or connection.scalar(_BLOCKED)

    eventually(has_stopped)
    return not future.done()
