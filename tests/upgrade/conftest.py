from contextlib import ExitStack

import pytest

from dfo_sandbox.ice import Book
from tests.upgrade.deployment import open_deployment
from tests.upgrade.stored_state import StoredState
from tools.services.sshd import Sshd


@pytest.fixture(scope="module", params=StoredState.all(), ids=lambda state: state.name)
def state(request):
    return request.param


@pytest.fixture(scope="module")
def story(state):
    return state.story


@pytest.fixture(scope="session")
def sshd(start_shared_service):
    return start_shared_service(Sshd())


@pytest.fixture(scope="module")
def deployment(request, state, sshd, start_shared_service, tmp_path_factory):
    """A stored state, restored and not yet migrated."""
    with ExitStack() as stack:

        def start(broker):
            stack.callback(start_shared_service(broker).kill)
            return broker

        servers = {"sshd": sshd, "start": start, "postgres": lambda: request.getfixturevalue("postgres_server_url")}
        book = Book(zone=state.settings["DFO_ICE_TIMEZONE"])
        restored = stack.enter_context(open_deployment(state.pairing, tmp_path_factory.mktemp("site"), book, **servers))
        state.restore(restored)
        yield restored
