from collections.abc import Sequence

from attrs import asdict
from sqlalchemy import delete, select

from dfo_postgres.delivery.tables import alerts
from dfo_postgres.session import SqlStreamPart
from dfo_trade_engine.operations.alerts import Alert


class SqlAlerts(SqlStreamPart):
    def all(self) -> Sequence[Alert]:
        query = select(alerts).filter_by(stream=self._stream).order_by(alerts.c.since, alerts.c.kind, alerts.c.subject)
        return [
            Alert(kind=row.kind, subject=row.subject, message=row.message, since=row.since)
            for row in self._session.rows(query)
        ]

    def open(self, alert: Alert) -> None:
        insert = self._session.insert(alerts).values(stream=self._stream, **asdict(alert))
        self._session.execute(
            insert.on_conflict_do_update(index_elements=["stream", "kind", "subject"], set_={"message": alert.message})
        )

    def close(self, kind: str, subject: str) -> None:
        self._session.execute(delete(alerts).filter_by(stream=self._stream, kind=kind, subject=subject))
