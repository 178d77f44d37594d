import pytest

from tests.unit.feed.world import World


@pytest.fixture
def world():
    return World()
