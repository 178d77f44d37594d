import pytest

from dfo_runner.feed import migrate
from dfo_runner.settings import Settings
from dfo_sandbox.ice import IceServer, differences, expect, generate_book
from tests.system.commands import Dfo, folder_values, local_variables


@pytest.fixture
def book():
    return generate_book(150, seed=3, mistakes=0.02, zone="Europe/London")


@pytest.fixture
def ice(book):
    with IceServer(book, password="s3cret-ice") as server:
        yield server


@pytest.fixture
def dfo(ice, tmp_path):
    """The command, set up for the sandbox, a migrated SQLite file and a folder."""
    variables = ice.variables | local_variables(tmp_path)
    migrate(Settings(variables))
    return Dfo(tmp_path, variables)


@pytest.fixture
def faults(book, tmp_path):
    """Returns how an output folder differs from the book."""
    return lambda folder="out": differences(expect(book), *folder_values(tmp_path / folder))
