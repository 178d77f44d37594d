"""The metrics that come from the database. Every process that shares it reports the same values."""

from collections.abc import Iterator
from datetime import timedelta

lazy from sqlalchemy import Engine

from dfo_runner.monitoring.monitor import Monitor, Reading, reading
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
from dfo_trade_engine.operations.status import FeedStatus, Status, StreamStatus, timeliness
lazy from dfo_postgres.status import SqlStatus


def watch_database(monitor: Monitor, settings: Settings, engine: Engine) -> None:
    port, goal = SqlStatus(engine), timedelta(seconds=settings.value(MonitorSettings, "goal_seconds"))
    monitor.add("database", lambda: stored_readings(port.read(), goal))


def stored_readings(status: Status, goal: timedelta) -> Iterator[Reading]:
    if status.feed:
        yield from _of_feed(status.feed, status, goal)
    for stream in status.streams:
        yield from _of_stream(stream)


def _of_feed(feed: FeedStatus, status: Status, goal: timedelta) -> Iterator[Reading]:
    judged, progress = timeliness(feed, status.now, goal), feed.progress
    yield reading("dfo_feed_goal_met", "1 while edits are published in time.", not judged.missed)
    yield reading("dfo_feed_open_failures", "Legs that support has to fix.", feed.open_failures)
    if judged.lag is not None:
        yield reading("dfo_feed_lag_seconds", "How long an edit may have waited.", judged.lag.total_seconds())
    if progress.cursor:
        yield reading("dfo_feed_cursor_timestamp_seconds", "How far ICE was searched.", progress.cursor.timestamp())
    for job, due in (("sweep", progress.sweep_due), ("reconcile", progress.reconcile_due)):
        if due:
            overdue = max((status.now - due).total_seconds(), 0)
            yield reading("dfo_feed_overdue_seconds", "How long it has been due and not finished.", overdue, task=job)


def _of_stream(stream: StreamStatus) -> Iterator[Reading]:
    name = stream.name
    yield reading("dfo_lease_held", "1 while a process holds the lease.", bool(stream.lease_expires_at), stream=name)
    yield reading("dfo_outbox_messages", "Messages that await delivery.", stream.outbox, stream=name)
    yield reading("dfo_outbox_delivered_total", "Messages that have left the outbox.", stream.delivered, stream=name)
    for kind, number in stream.held.items():
        yield reading("dfo_held_messages", "Messages held back, or legs at the brake.", number, stream=name, kind=kind)
    kinds = [alert.kind for alert in stream.alerts]
    for kind in dict.fromkeys(kinds):
        yield reading("dfo_open_alerts", "Conditions that need an operator.", kinds.count(kind), stream=name, kind=kind)
