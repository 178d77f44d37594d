import pytest

from dfo_postgres import create_database_engine, migrate


@pytest.fixture(params=["postgres", "sqlite"])
def url(request, tmp_path):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else f"sqlite:///{tmp_path}/state.db"


@pytest.fixture
def engine(url):
    engine = create_database_engine(url)
    migrate(engine, ["consuming"])
    yield engine
    engine.dispose()
