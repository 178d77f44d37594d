import pytest

from dfo_postgres import create_database_engine, migrate


@pytest.fixture(params=["postgres", "sqlite"])
def url(request, tmp_path):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else f"sqlite:///{tmp_path}/state.db"


@pytest.fixture
def connect():
    """Return an engine for a URL, with the feed's tables unless told otherwise."""
    engines = []

    def connect(url, contexts=("feed",), create=create_database_engine, **options):
        engines.append(engine := create(url, **options))
        if contexts:
            migrate(engine, contexts)
        return engine

    yield connect
    for engine in engines:
        engine.dispose()
