import pytest
from attrs import evolve
from sqlalchemy import delete, update

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.columns import metadata
from dfo_postgres.consuming import SqlConsumerTransaction, SqlHeld, held_counts
from dfo_postgres.delivery.tables import leases
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import (
    InMemoryConsumerState,
    InMemoryConsumerTransaction,
    InMemoryHeld,
    tables_of,
)
from dfo_trade_engine.testing.contracts.consumer import NOW, ConsumerRepoContract, a_held, hold
from tools.services import fresh_database


class GatedContract(ConsumerRepoContract):
    def test_another_streams_part_is_separate_and_shares_the_transaction(self, repo):
        [ours] = hold(repo, a_held("a"))
        with repo.work() as state:
            state.gate.add([a_held("a", kind="waiting")])
        with pytest.raises(KeyError), repo.work() as state:  # noqa: PT012
            state.gate.add([a_held("a", kind="review")])
            raise KeyError
        with repo.reading() as state:
            assert [message.kind for message in state.gate.of_keys(["a"])] == ["waiting"]
            assert state.held.of_keys(["a"]) == [ours]


class TestInMemory(GatedContract):
    class Gated(InMemoryConsumerTransaction):
        def __init__(self, tables):
            super().__init__(tables)
            self.gate = InMemoryHeld(tables_of("gate", tables))

    @pytest.fixture
    def clock(self):
        return FakeClock(NOW)

    @pytest.fixture
    def repo(self, clock):
        return InMemoryConsumerState(clock, parts=self.Gated)

    @pytest.fixture
    def expire_lease(self, clock):
        return lambda: clock.advance(seconds=60)


class SqlContract(GatedContract):
    class Gated(SqlConsumerTransaction):
        def __init__(self, session, stream):
            super().__init__(session, stream)
            self.gate = SqlHeld(session, "gate")

    @pytest.fixture
    def repo(self, engine):
        with engine.begin() as connection:
            for name, table in metadata.tables.items():
                if engine.dialect.has_table(connection, name):
                    connection.execute(delete(table))
        return SqlConsumerState(engine, "risk", self.Gated)

    @pytest.fixture
    def expire_lease(self, engine):
        def expire():
            with engine.begin() as connection:
                connection.execute(update(leases).values(expires_at=NOW))

        return expire

    def test_streams_are_counted_apart_and_cannot_touch_each_other(self, repo, engine):
        first, _ = hold(repo, a_held("a"), a_held("b"))
        with repo.work() as state:
            state.gate.add([a_held("a", kind="waiting")])
            state.gate.update([evolve(first, kind="review")])
            state.gate.remove([first.sequence])
        assert held_counts(engine) == {"gate": {"waiting": 1}, "risk": {"dead": 2}}


def migrated(url):
    engine = create_database_engine(url)
    migrate(engine, ["consuming"])
    yield engine
    engine.dispose()


@pytest.fixture(scope="module")
def sqlite_engine(tmp_path_factory):
    yield from migrated(f"sqlite:///{tmp_path_factory.mktemp('consumer')}/state.db")


@pytest.fixture(scope="module")
def postgres_engine(postgres_server_url):
    with fresh_database(postgres_server_url) as url:
        yield from migrated(url)


class TestSqlite(SqlContract):
    @pytest.fixture
    def engine(self, sqlite_engine):
        return sqlite_engine


class TestPostgres(SqlContract):
    @pytest.fixture
    def engine(self, postgres_engine):
        return postgres_engine
