"""Treasury reporting's tables. The view `dfo_broker_deal_entities` shows the outcomes, so SQL holds no rule."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Column, ColumnElement, LargeBinary, Table, Text, delete, select, true

from dfo_postgres.columns import NAME, Moment, metadata
from dfo_postgres.consuming import SqlPublishingTransaction
from dfo_postgres.session import SqlPart, SqlSession
from dfo_trade_engine.consuming.held_messages import DEAD_LETTERS
from dfo_trade_engine.treasury.entities import BranchPeriod, Placement
from dfo_trade_engine.treasury.entities.ports import BROKER_DEAL, CLIENT, Fact
from dfo_trade_engine.treasury.entities.waiting import NO_INPUT

facts = Table(
    "dfo_treasury_facts",
    metadata,
    Column("key", NAME, primary_key=True),
    Column("owner", NAME, nullable=False, index=True),
    Column("value", LargeBinary, nullable=False),
)

history = Table(
    "dfo_treasury_client_history",
    metadata,
    Column("client_id", NAME, primary_key=True),
    Column("valid_from", Moment, primary_key=True),
    Column("valid_to", Moment),
    Column("branch", Text, nullable=False),
)

outcomes = Table(
    "dfo_treasury_outcomes",
    metadata,
    Column("broker_deal_id", NAME, primary_key=True),
    Column("entity", Text),
    Column("branch", Text),
    Column("waits_for", Text),
    Column("trade", NAME, index=True),
    Column("forward", NAME, index=True),
    Column("client_id", NAME, index=True),
    Column("booked_at", Moment),
)


def _owned_by_a(table: str, after: str = "") -> ColumnElement[bool]:
    # A semicolon sorts straight after the colon.
    return (facts.c.owner > f"{table}:{after}") & (facts.c.owner < f"{table};")


class SqlFacts(SqlPart):
    def get(self, keys: Collection[str]) -> Mapping[str, Fact]:
        return {fact.key: fact for fact in self._with(facts.c.key, keys)}

    def owned_by(self, owners: Collection[str]) -> Sequence[Fact]:
        return self._with(facts.c.owner, owners)

    def broker_deals(self, after: str, limit: int) -> Sequence[str]:
        query = select(facts.c.owner).where(_owned_by_a(BROKER_DEAL, after)).distinct().order_by(facts.c.owner)
        return [owner.partition(":")[2] for owner in self._session.values(query.limit(limit))]

    def replace(self, keys: Collection[str], new: Collection[Fact], /) -> None:
        self._session.rewrite(facts, keys, new)

    def _with(self, column: Column[str], values: Collection[str]) -> list[Fact]:
        return [Fact(*row) for row in self._session.find(select(facts), column, values)]


class SqlImportedHistory(SqlPart):
    def of(self, clients: Collection[str]) -> Sequence[BranchPeriod]:
        rows = self._session.find(select(history), history.c.client_id, clients)
        return [BranchPeriod(**row._mapping) for row in rows]

    def replace(self, periods: Collection[BranchPeriod]) -> None:
        rows = ((each.client_id, each.valid_from, each.valid_to, each.branch) for each in periods)
        self._session.rewrite(history, {each.client_id for each in periods}, rows)


class SqlPlacements(SqlPart):
    def replace(self, deals: Collection[str], placements: Mapping[str, Placement]) -> None:
        rows = (
            (
                *(deal_id, each.entity, each.branch, each.waits_for),
                *(each.trade and each.trade.key, each.forward and each.forward.key, each.client_id, each.booked_at),
            )
            for deal_id, each in placements.items()
        )
        self._session.rewrite(outcomes, deals, rows)

    def resting_on(self, trades: Collection[str], clients: Collection[str], since: datetime | None) -> set[str]:
        recent = (outcomes.c.booked_at >= since) | outcomes.c.waits_for.is_not(None) if since else true()
        return {
            *self._deals(outcomes.c.trade, trades),
            *self._deals(outcomes.c.forward, trades),
            *self._deals(outcomes.c.client_id, clients, recent),
        }

    def _deals(self, column: Column[str], values: Collection[str], *conditions: ColumnElement[bool]) -> list[str]:
        query = select(outcomes.c.broker_deal_id).where(*conditions)
        return [deal_id for (deal_id,) in self._session.find(query, column, values)]


class SqlEntitiesTransaction(SqlPublishingTransaction):
    def __init__(self, session: SqlSession, stream: str) -> None:
        super().__init__(session, stream)
        self.facts = SqlFacts(session)
        self.history = SqlImportedHistory(session)
        self.placements = SqlPlacements(session)
        self.waiting = SqlPublishingTransaction(session, f"{stream}.waiting")

    # One row is both the lock and the mark. Every release locks it, so they take turns during an upgrade too.
    def lock(self) -> None:
        self.waiting.positions.lock([NO_INPUT])

    def has_started(self) -> bool:
        return self.waiting.positions.get([NO_INPUT])[NO_INPUT] > 0

    def mark_started(self) -> None:
        self.waiting.positions.save({NO_INPUT: 1})

    def start_over(self) -> None:
        """Clients' past stays, since their topic may no longer hold it."""
        super().start_over()
        self.waiting.start_over()
        self.waiting.alerts.close(DEAD_LETTERS, "")
        self._session.execute(delete(facts).where(~_owned_by_a(CLIENT)))
        self._session.execute(delete(outcomes))
