"""pytest-bdd finds a step only among the names of a conftest or a test module, hence the star imports."""
# ruff: noqa: F403

import pytest

from tests.features.feed.steps.consumers import *
from tests.features.feed.steps.desk import *
from tests.features.feed.steps.directory import *
from tests.features.feed.steps.operators import *
from tests.features.feed.steps.outages import *
from tests.features.feed.steps.polling import *
from tests.features.feed.steps.rules import *
from tests.features.feed.steps.support import *
from tests.features.feed.story import Story


@pytest.fixture
def story():
    return Story()
