from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, inspect, update

from dfo_postgres import SqlPollState, create_database_engine, migrate
from dfo_postgres.columns import metadata
from dfo_postgres.delivery.tables import leases
from dfo_trade_engine.testing import FakeClock, InMemoryPollState
from dfo_trade_engine.testing.contracts.state import PollStateRepoContract, fill, filled
from tools.services import fresh_database

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


class TestInMemory(PollStateRepoContract):
    @pytest.fixture
    def clock(self):
        return FakeClock(LONG_AGO)

    @pytest.fixture
    def repo(self, clock):
        return InMemoryPollState(clock)

    @pytest.fixture
    def expire_lease(self, clock):
        return lambda: clock.advance(seconds=60)

    def test_a_backup_is_untouched_by_later_writes(self, repo, lease):
        with repo.transaction(lease) as state:
            fill(state)
        backup = repo.backup()
        with repo.transaction(lease) as state:
            state.forget_legs()
        repo.restore(backup)
        with repo.reading() as state:
            assert all(filled(state))


class SqlContract(PollStateRepoContract):
    @pytest.fixture
    def repo(self, engine):
        with engine.begin() as connection:
            for name in set(inspect(connection).get_table_names()) & set(metadata.tables):
                connection.execute(delete(metadata.tables[name]))
        return SqlPollState(engine)

    @pytest.fixture
    def expire_lease(self, engine):
        def expire():
            with engine.begin() as connection:
                connection.execute(update(leases).values(expires_at=LONG_AGO))

        return expire


def migrated(url):
    engine = create_database_engine(url)
    migrate(engine, ["feed"])
    yield engine
    engine.dispose()


class TestSqlite(SqlContract):
    @pytest.fixture
    def engine(self, tmp_path):
        yield from migrated(f"sqlite:///{tmp_path}/state.db")


@pytest.fixture(scope="module")
def postgres_engine(postgres_server_url):
    with fresh_database(postgres_server_url) as url:
        yield from migrated(url)


class TestPostgres(SqlContract):
    @pytest.fixture
    def engine(self, postgres_engine):
        return postgres_engine
