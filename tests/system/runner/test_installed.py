"""The package as a user installs it. Its libraries are linked from this environment, so no registry is needed."""

import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import Distribution, distribution
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.snippets import ROOT
from tests.system.commands import Dfo, local_variables

MAP_A_LEG = """
import importlib.util
from datetime import UTC, datetime
from zoneinfo import ZoneInfo
from dfo_trade_engine import Counterparty, Directory, MappingSettings, map_leg

assert not [name for name in ("httpx", "kafka", "sqlalchemy") if importlib.util.find_spec(name)]
leg = {"tradeLegId": 57156229002, "tradeCode": "EBFX12345678", "bookName": "EPUK-CLIENT", "counterparty": "Northwind",
       "creationTime": "2023-07-13 13:04:59", "lastUpdateTime": "2023-07-31 14:50:53"}
directory = Directory([Counterparty("Northwind", "EBPCLI12345", "Client")])
print(map_leg(leg, directory, MappingSettings(timezone=ZoneInfo("UTC")), now=datetime.now(UTC)).id)
"""


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files that make the package, as they are now."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("src", "migrations"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Package"]):
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", dist, repository)
    return next(dist.glob("*.whl"))


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        self.dfo = Dfo(folder.parent, {}, executable=folder / "bin" / "dfo")
        [self._packages] = folder.glob("lib/*/site-packages")

    def install(self, source):
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
        run(sys.executable, "-m", "pip", "--python", self.python, "install", *offline, source)

    def link(self, wanted):
        """Provide what a requirement needs, as declared, and nothing else."""
        wanted = Requirement(wanted)
        if wanted.name == "dfo-trade-engine":
            found = Distribution.at(next(self._packages.glob("dfo_trade_engine-*.dist-info")))
        else:
            found = distribution(wanted.name)
            for name in {Path(file).parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (self._packages / name).exists():
                    (self._packages / name).symlink_to(found.locate_file(name))
        for need in map(Requirement, found.requires or ()):
            if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in wanted.extras or [""]):
                need.marker = None
                self.link(str(need))


def test_a_wheel_maps_a_leg_bare_names_each_missing_extra_and_runs_the_demo(wheel, tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.install(wheel)
    environment.link("dfo-trade-engine")
    assert run(environment.python, "-c", MAP_A_LEG, cwd=tmp_path) == "EBFX12345678002\n"

    [advice] = environment.dfo.run("--help", status=2).stderr.splitlines()
    assert "extra [cli]" in advice
    environment.link("dfo-trade-engine[cli]")
    [advice] = environment.dfo.given(**local_variables(tmp_path)).run("migrate", status=2).stderr.splitlines()
    assert "extra [sql]" in advice

    environment.link("dfo-trade-engine[service]")
    assert "no differences" in environment.dfo.run("demo").stdout


def test_an_install_from_a_git_url_runs_the_demo(repository, tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.link("hatchling")
    environment.install(f"git+{repository.as_uri()}")
    environment.link("dfo-trade-engine[service]")
    assert "no differences" in environment.dfo.run("demo").stdout


def test_each_lower_bound_is_the_release_that_the_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    tested = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    needs = map(Requirement, chain(project["dependencies"], *project["optional-dependencies"].values()))
    bounds = {(need.name, each.version) for need in needs for each in need.specifier if each.operator == ">="}
    assert len(bounds) > 20 and bounds <= tested.items()
