"""The tutorial, typed from its own code blocks."""

import os
import subprocess

from tests.snippets import snippets
from tests.system.commands import EXECUTABLE, PATIENCE_SECONDS, Dfo

PAGE = "docs/tutorial.md"
NOT_TYPED = ("Install", "Start a stand-in for ICE", "Keep it running")
"""The suite has its own environment, gives the sandbox a free port, and cannot press Ctrl-C."""


def test_the_tutorial_works_in_an_empty_folder(tmp_path):
    dfo = Dfo(tmp_path, {"PATH": f"{EXECUTABLE.parent}{os.pathsep}{os.environ['PATH']}"})
    (tmp_path / "statuses.py").write_text(snippets(PAGE)["Your first consumer"], encoding="utf-8")
    typed = "".join(block for heading, block in snippets(PAGE, "sh").items() if heading not in NOT_TYPED)
    with dfo.start("sandbox", "ice", "--port", "0", "--pace", "0") as sandbox:
        sandbox.wait_for("DFO_ICE_TIMEZONE")
        done = subprocess.run(
            ["sh", "-ec", sandbox.stdout.read_text(encoding="utf-8") + typed],
            cwd=tmp_path,
            env=dfo.environment,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    for said in ("1,980 published, 20 failures opened", "handled=1980", "handled=0", "Handled 1,980 messages"):
        assert said in done.stdout
