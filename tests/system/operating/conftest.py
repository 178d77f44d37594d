import pytest

from dfo_runner.feed import migrate, open_feed
from dfo_runner.settings import Settings
from dfo_sandbox.ice import IceServer, generate_book
from dfo_trade_engine.feed.polling import poll
from tests.system.commands import Dfo, local_variables


@pytest.fixture
def book():
    return generate_book(150, seed=3, zone="Asia/Tokyo")


@pytest.fixture
def ice(book):
    with IceServer(book) as server:
        yield server


@pytest.fixture
def variables(ice, tmp_path):
    return ice.variables | local_variables(tmp_path)


@pytest.fixture
def dfo(variables, tmp_path):
    return Dfo(tmp_path, variables)


@pytest.fixture
def poll_once(variables):
    """Migrates, and polls in this process. Any keywords go to `open_feed`."""

    def run(**wiring):
        migrate(Settings(variables))
        with open_feed(Settings(variables), **wiring) as feed:
            return poll(feed)

    return run
