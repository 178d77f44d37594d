"""pytest-bdd finds a step only among the names of a conftest or a test module, hence the star imports."""
# ruff: noqa: F403

import pytest

from tests.features.treasury.service.steps.deals import *
from tests.features.treasury.service.steps.ice import *
from tests.features.treasury.service.steps.operators import *
from tests.features.treasury.service.steps.quantum import *
from tests.features.treasury.service.steps.reading import *
from tests.features.treasury.service.steps.rows import *
from tests.features.treasury.service.steps.totals import *
from tests.system.treasury.pipeline import open_pipeline


@pytest.fixture
def pipeline(tmp_path_factory):
    with open_pipeline(tmp_path_factory) as opened:
        yield opened
