from contextlib import ExitStack

import pytest

from tests.system.commands import local_variables
from tests.system.support.office import Office


@pytest.fixture
def open_office(tmp_path):
    with ExitStack() as stack:
        yield lambda variables=None, **options: Office(stack, local_variables(tmp_path) | (variables or {}), **options)


@pytest.fixture
def office(request, open_office):
    """On SQLite, unless the test is given the parameter `postgres`."""
    on_postgres = getattr(request, "param", None) == "postgres"
    return open_office({"DFO_DATABASE_URL": request.getfixturevalue("postgres_url")} if on_postgres else {})
