import subprocess
import sys
import tomllib
from pkgutil import resolve_name

import pytest

from dfo_runner.cli.registry import COMMANDS, DEMOS, MIGRATIONS
from dfo_runner.extras import EXTRAS
from tests.commands import every_command
from tests.snippets import ROOT

HELP = """
import atexit, sys
from dfo_runner.main import main
packages = lambda: {name.partition(".")[0] for name, module in sys.modules.items() if module}
atexit.register(lambda: print(*packages(), file=sys.stderr))
main()
"""

RUNS = ("run", "notify", "translate", "treasury entities", "treasury service", "treasury gateway", "regulatory run")
SENDS_OR_WITHDRAWS = (
    *("backfill", "reconcile", "confirm", "held replay", "held discard"),
    *(f"treasury {verb}" for verb in ("import-history", "seed", "switch", "retry")),
    *(f"regulatory {verb}" for verb in ("correct", "resend", "cancel", "dismiss", "go-live")),
)


@pytest.fixture(scope="module")
def options():
    return {
        words: {flag for each in command.params for flag in each.opts} for words, command in every_command().items()
    }


def test_help_lists_every_command_under_its_users_and_imports_no_adapter():
    done = subprocess.run([sys.executable, "-c", HELP, "--help"], capture_output=True, text=True, check=True)
    for heading, commands in COMMANDS.items():
        section = done.stdout.partition(f"\n{heading}:")[2].partition("\n\n")[0]
        assert all(f"\n  {name} " in section for name in commands)
    imported = set(done.stderr.split())
    assert {name for name in imported if name.startswith("dfo")} == {"dfo_runner"}
    assert imported & EXTRAS.keys() == {"click"}


@pytest.mark.parametrize("run", RUNS)
def test_every_service_can_run_once_and_has_a_status(options, run):
    assert {"--once", "--json"} <= options[run]
    assert "--json" in options[f"{run.removesuffix('run').strip()} status".strip()]


def test_every_recovery_has_the_same_options(options):
    found = {words: flags for words, flags in options.items() if words.endswith(("restore", "republish", "rebind"))}
    assert len(found) == 13
    assert all({"--json", "--wait", "--by", "--why"} <= flags for flags in found.values())


@pytest.mark.parametrize("words", SENDS_OR_WITHDRAWS)
def test_whatever_sends_or_withdraws_takes_who_and_why(options, words):
    assert {"--by", "--why", "--json"} <= options[words]


def test_every_context_names_a_function():
    paths = [f"dfo_runner.{name}:migrate" for name in MIGRATIONS] + [f"dfo_demo.{name}:play" for name in DEMOS]
    assert all(callable(resolve_name(path)) for path in paths)


def test_advice_names_only_extras_that_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(EXTRAS.values()) <= project["optional-dependencies"].keys()
