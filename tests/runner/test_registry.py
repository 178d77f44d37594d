import subprocess
import sys
import tomllib
from pkgutil import resolve_name

import click
import pytest

from dfo_runner.cli.registry import COMMANDS, DEMOS, MIGRATIONS
from dfo_runner.extras import EXTRAS
from tests.snippets import ROOT

HELP = """
import atexit, sys
from dfo_runner.main import main
packages = lambda: {name.partition(".")[0] for name, module in sys.modules.items() if module}
atexit.register(lambda: print(*packages(), file=sys.stderr))
main()
"""


def flags(command):
    for each in (command, *getattr(command, "commands", {}).values()):
        yield from (max(option.opts, key=len) for option in each.params if isinstance(option, click.Option))


def test_help_lists_every_command_and_imports_no_adapter():
    done = subprocess.run([sys.executable, "-c", HELP, "--help"], capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    imported = set(done.stderr.split())
    assert {name for name in imported if name.startswith("dfo")} == {"dfo_runner"}
    assert imported & EXTRAS.keys() == {"click"}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_has_every_command_and_option(name):
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert f"`dfo {name}" in manual
    assert [flag for flag in flags(resolve_name(COMMANDS[name][0])) if flag not in manual] == []


def test_every_context_names_a_function():
    assert all(callable(resolve_name(path)) for path in (*MIGRATIONS.values(), *DEMOS.values()))


def test_advice_names_only_extras_that_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(EXTRAS.values()) <= project["optional-dependencies"].keys()
