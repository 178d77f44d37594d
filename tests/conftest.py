"""Real services for the tests that ask for them. Each starts on first use and serves the whole session."""

import os
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.properties.profiles import QUICK, SOAK
from tools.services import Kafka, Postgres, ServiceUnavailableError, fresh_database

settings.register_profile("quick", QUICK)
settings.register_profile("soak", SOAK)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_ambient_settings():
    """Keep a developer's own DFO_* settings, which may name production, away from every test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("DFO_") and not name.startswith("DFO_TEST_"):
                patch.delenv(name)
        yield


def _starter():
    with ExitStack() as running:

        def start(server):
            try:
                return running.enter_context(server)
            except ServiceUnavailableError as error:
                if os.environ.get("DFO_TEST_REQUIRE_SERVICES") == "1":
                    pytest.fail(str(error), pytrace=False)
                pytest.skip(str(error))

        yield start


@pytest.fixture
def start_service():
    """Start a server that this test alone uses and may kill: `kafka = start_service(Kafka())`."""
    yield from _starter()


@pytest.fixture(scope="session")
def start_shared_service():
    """Start a server that lasts for the session."""
    yield from _starter()


@pytest.fixture(scope="session")
def local_kafka(start_shared_service):
    """The session's own broker, with its SASL_SSL listener, whatever DFO_TEST_KAFKA says."""
    return start_shared_service(Kafka())


@pytest.fixture(scope="session")
def kafka_servers(request):
    """The host:port of a plain-text broker that tests share. Name topics with `topic_prefix`."""
    return os.environ.get("DFO_TEST_KAFKA") or request.getfixturevalue("local_kafka").servers


@pytest.fixture
def topic_prefix():
    """A prefix, ending in a dot, for topics, groups and transactional ids that no other test uses."""
    return f"test-{uuid.uuid4().hex[:12]}."


@pytest.fixture(scope="session")
def postgres_server_url(start_shared_service):
    return os.environ.get("DFO_TEST_POSTGRES") or start_shared_service(Postgres()).url


@pytest.fixture
def postgres_url(postgres_server_url):
    """The postgresql:// URL of an empty database that this test alone uses."""
    with fresh_database(postgres_server_url) as url:
        yield url
