"""The feed's `PollStateRepo`."""

from sqlalchemy import Engine, delete, select

from dfo_postgres.delivery.stream import SqlStream, SqlStreamTransaction
from dfo_postgres.feed.failures import SqlFailures
from dfo_postgres.feed.ledger import SqlLedger
from dfo_postgres.feed.sightings import SqlSightings
from dfo_postgres.feed.tables import bookmarks, failures, ledger, sightings
from dfo_postgres.session import SqlPart, SqlSession
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.operations.progress import Progress

STREAM = "ice-feed"


class SqlBookmarks(SqlPart):
    def progress(self) -> Progress:
        saved = self._get("progress")
        return Progress() if saved is None else decode(saved, Progress)

    def save_progress(self, progress: Progress) -> None:
        self._put("progress", encode(progress))

    def directory(self) -> bytes | None:
        return self._get("directory")

    def save_directory(self, directory: bytes) -> None:
        self._put("directory", directory)

    def _get(self, name: str) -> bytes | None:
        return next(iter(self._session.values(select(bookmarks.c.value).filter_by(name=name))), None)

    def _put(self, name: str, value: bytes) -> None:
        insert = self._session.insert(bookmarks).values(name=name, value=value)
        self._session.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


class SqlFeedTransaction(SqlStreamTransaction):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.ledger = SqlLedger(session)
        self.sightings = SqlSightings(session)
        self.failures = SqlFailures(session)
        self.bookmarks = SqlBookmarks(session)

    def forget_legs(self) -> None:
        for table in (ledger, sightings, failures):
            self._session.execute(delete(table))


class SqlPollState(SqlStream[SqlFeedTransaction]):
    def __init__(self, engine: Engine, lease_seconds: float = 60) -> None:
        super().__init__(STREAM, SqlFeedTransaction, engine, lease_seconds)
