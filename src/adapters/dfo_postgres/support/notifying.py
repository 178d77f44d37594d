"""Support's `NotifyTransaction`."""

from dfo_postgres.consuming import SqlConsumerTransaction
from dfo_postgres.session import SqlSession
from dfo_postgres.support.feed_view import SqlFeedView
from dfo_postgres.support.notices import SqlNotices
from dfo_postgres.support.store import SqlSnoozes


class SqlNotifyTransaction(SqlConsumerTransaction):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.feed = SqlFeedView(session)
        self.snoozes = SqlSnoozes(session)
        self.notices = SqlNotices(session)
