"""Reads how every stream stands, from marks and small indexes and never from the ledger."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

from attrs import evolve
from sqlalchemy import Engine, func, inspect, select, union

from dfo_postgres.consuming.tables import held, positions
from dfo_postgres.delivery.alerts import SqlAlerts
from dfo_postgres.delivery.tables import alerts, leases, outbox_marks
from dfo_postgres.errors import describe
from dfo_postgres.feed.state import STREAM, SqlFeedTransaction
from dfo_postgres.feed.tables import OPEN, failures
from dfo_postgres.migrate import require_migrated
from dfo_postgres.session import READING, SqlSession
from dfo_postgres.transactions import transaction
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.operations.status import FeedStatus, Status, StreamStatus

_BRIEFLY = evolve(READING, statement_seconds=5, lock_seconds=5)


class SqlStatus:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def read(self) -> Status:
        """Return one consistent view. It takes no lease, writes nothing, and costs the same however big the book."""
        engine = self._engine
        # Connecting would create it.
        if engine.name == "sqlite" and not Path(engine.url.database or "").exists():
            raise StorageError(f"{describe(engine)} does not exist: run `dfo migrate`.")
        require_migrated(engine, ["delivery"])
        with transaction(engine, _BRIEFLY) as session:
            with session.calling():
                has_table = inspect(session.connection).has_table
                has_feed, has_consumers = has_table(failures.name), has_table(held.name)
            now = session.now()
            streams = _streams(session, now, has_consumers=has_consumers)
            feed = _feed(session, streams.pop(STREAM, StreamStatus(name=STREAM))) if has_feed else None
        return Status(now=now, feed=feed, streams=(*([feed.stream] if feed else []), *streams.values()))


def _streams(session: SqlSession, now: datetime, *, has_consumers: bool) -> dict[str, StreamStatus]:
    tables = [leases, outbox_marks, alerts, *([positions] if has_consumers else [])]
    names = session.values(union(*(select(table.c.stream) for table in tables)))
    expiries = dict(session.rows(select(leases.c.stream, leases.c.expires_at).where(leases.c.expires_at > now)))
    marks = defaultdict(int, {(row.stream, row.mark): row.sequence for row in session.rows(select(outbox_marks))})
    kinds = defaultdict[str, dict[str, int]](dict)
    if has_consumers:
        counts = select(held.c.kind, held.c.stream, func.count()).group_by(held.c.kind, held.c.stream)
        for kind, name, number in session.rows(counts):
            kinds[name][kind] = number
    return {
        name: StreamStatus(
            name=name,
            lease_expires_at=expiries.get(name),
            outbox=marks[name, "appended"] - marks[name, "removed"],
            delivered=marks[name, "removed"],
            held=kinds[name],
            alerts=tuple(SqlAlerts(session, name).all()),
        )
        for name in sorted({*names, *kinds})
    }


def _feed(session: SqlSession, stream: StreamStatus) -> FeedStatus:
    state = SqlFeedTransaction(session, STREAM)
    open_failures = session.value(select(func.count()).select_from(failures).where(OPEN))
    braked = sum(state.sightings.held().values())
    return FeedStatus(
        progress=state.bookmarks.progress(),
        open_failures=open_failures,
        stream=evolve(stream, held={"brake": braked} if braked else {}),
        next_message=next((row.message.value for row in state.outbox.head(1)), None),
    )
