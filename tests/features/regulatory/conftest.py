"""pytest-bdd finds a step only among the names of a conftest or a test module, hence the star imports."""
# ruff: noqa: F403

import pytest

from tests.features.regulatory.steps.arm import *
from tests.features.regulatory.steps.compliance import *
from tests.features.regulatory.steps.going_live import *
from tests.features.regulatory.steps.reference_data import *
from tests.features.regulatory.steps.reports import *
from tests.features.regulatory.steps.standing import *
from tests.features.regulatory.steps.trades import *
from tests.unit.regulatory.rig import Rig


@pytest.fixture
def rig():
    return Rig()
