import os
from pathlib import Path

import pytest

from dfo_sandbox.arm import ArmServer
from tests.snippets import ROOT


@pytest.fixture(scope="session")
def esma_folder():
    folder = Path(os.environ.get("DFO_TEST_ESMA_SCHEMAS") or ROOT.parent / "shared" / "data" / "esma")
    if not folder.is_dir():
        pytest.skip("ESMA's schemas may not be shipped. Name a folder that has them in DFO_TEST_ESMA_SCHEMAS.")
    return folder


@pytest.fixture
def arm():
    with ArmServer() as server:
        yield server
