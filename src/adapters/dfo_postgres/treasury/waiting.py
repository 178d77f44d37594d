"""What the treasury streams are waiting for."""

from collections.abc import Collection
from datetime import datetime

from attrs import frozen
from sqlalchemy import Engine, func, select

from dfo_postgres.consuming.tables import held
from dfo_postgres.session import READING
from dfo_postgres.transactions import transaction


@frozen(kw_only=True)
class Wait:
    stream: str
    waits_for: str
    items: int
    dead: int
    """How many of the items are past the age limit."""
    since: datetime
    example: str
    """The key of one of the items."""


def longest_waits(engine: Engine, streams: Collection[str], limit: int) -> list[Wait]:
    since = func.min(held.c.since).label("since")
    query = select(
        held.c.stream,
        held.c.waits_for,
        func.count().label("items"),
        func.count().filter(held.c.kind == "dead").label("dead"),
        since,
        func.min(held.c.key).label("example"),
    ).where(held.c.waits_for.is_not(None), held.c.stream.in_(streams))
    groups = (held.c.stream, held.c.waits_for)
    with transaction(engine, READING) as session:
        return [
            Wait(**row._mapping) for row in session.rows(query.group_by(*groups).order_by(since, *groups).limit(limit))
        ]
