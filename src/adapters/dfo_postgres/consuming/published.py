"""The state of a consumer that has output topics."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Column, ColumnElement, LargeBinary, Table, delete, select, update

from dfo_postgres.columns import INT64, NAME, metadata
from dfo_postgres.consuming import tables
from dfo_postgres.consuming.state import SqlConsumerTransaction
from dfo_postgres.session import SqlSession, SqlStreamPart
from dfo_trade_engine.delivery.messages import Output

published = Table(
    "dfo_consumer_published",
    metadata,
    # The key leads, so that no plan can read a whole stream to find a few keys.
    Column("key", NAME, primary_key=True),
    Column("stream", NAME, primary_key=True),
    Column("topic", NAME, primary_key=True),
    Column("version", INT64, nullable=False),
    Column("value", LargeBinary, nullable=False),
)

_OUTPUTS = select(published.c.key, published.c.version, published.c.value)


class SqlPublished(SqlStreamPart):
    def versions(self, topic: str, keys: Collection[str]) -> Mapping[str, int]:
        query = select(published.c.key, published.c.version).where(self._in(topic))
        return dict(self._session.find(query, published.c.key, keys))

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]:
        rows = self._session.find(_OUTPUTS.where(self._in(topic)), published.c.key, keys)
        return {row.key: Output(*row) for row in rows}

    def page(self, topic: str, after: str, limit: int) -> Sequence[Output]:
        rows = self._session.page(_OUTPUTS.where(self._in(topic)), published.c.key, after, limit)
        return [Output(*row) for row in rows]

    def save(self, topic: str, outputs: Collection[Output], replacing: Collection[str]) -> None:
        self._session.remove(published.c.key, replacing, self._in(topic))
        if outputs:
            stream = self._stream
            self._session.load(published, ((key, stream, topic, version, value) for key, version, value in outputs))

    def move(self, topics: Mapping[str, str]) -> None:
        for old, new in topics.items():
            self._session.execute(update(published).where(self._in(old)).values(topic=new))

    def _in(self, topic: str) -> ColumnElement[bool]:
        return (published.c.stream == self._stream) & (published.c.topic == topic)


class SqlPublishingTransaction(SqlConsumerTransaction):
    """The `parts` of a consumer whose handler calls `publish`."""

    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.published = SqlPublished(session, stream)

    def start_over(self) -> None:
        for table in (tables.positions, tables.versions, tables.held, published):
            self._session.execute(delete(table).where(table.c.stream == self._stream))
