import pytest

from tools.services.sshd import Sshd


@pytest.fixture(scope="session")
def sshd(start_shared_service):
    return start_shared_service(Sshd())
