"""Runs the real `dfo` process."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve, frozen

EXECUTABLE = Path(sys.executable).with_name("dfo")
PATIENCE_SECONDS = 120


@frozen
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def logs(self):
        """Standard error, every line of which must be JSON."""
        return [json.loads(line) for line in self.stderr.splitlines()]

    @property
    def complaint(self):
        """The one error that a failed command logs."""
        [error] = [line for line in self.logs if line["level"] == "ERROR"]
        assert "\n" not in error["message"] and "exc_info" not in error
        return error["message"]


@frozen
class Running:
    process: subprocess.Popen
    stdout: Path
    stderr: Path

    def wait_for(self, text, times=1):
        """Return once the process has printed or logged the text that many times."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            ended = self.process.poll() is not None
            written = self.stdout.read_text(encoding="utf-8") + self.stderr.read_text(encoding="utf-8")
            if written.count(text) >= times:
                return
            assert not ended and time.monotonic() < deadline, f"No {text!r} in:\n{written}"
            time.sleep(0.02)

    def finish(self, signal=None, within=PATIENCE_SECONDS):
        if signal is not None:
            self.process.send_signal(signal)
        status = self.process.wait(within)
        return Outcome(status, self.stdout.read_text(encoding="utf-8"), self.stderr.read_text(encoding="utf-8"))


@frozen
class Dfo:
    """The command, in a folder, with these settings and none of the environment's."""

    folder: Path
    variables: dict
    executable: Path = EXECUTABLE

    def given(self, **variables):
        """Return the command with more variables. An empty one unsets a setting."""
        return evolve(self, variables={**self.variables, **variables})

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DFO_")}
        return inherited | {name: str(value) for name, value in self.variables.items()}

    def run(self, *arguments, typed="", status=0):
        """Run to the end, which must come with this exit status."""
        done = subprocess.run(
            [self.executable, *arguments],
            cwd=self.folder,
            env=self.environment,
            input=typed,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, f"Exit status {done.returncode}:\n{done.stdout}{done.stderr}"
        return Outcome(done.returncode, done.stdout, done.stderr)

    @contextmanager
    def start(self, *arguments):
        """Run beside the test. The process is killed if it outlives the block."""
        stdout, stderr = (self.folder / f"{time.monotonic_ns()}.{name}" for name in ("stdout", "stderr"))
        with stdout.open("wb") as out, stderr.open("wb") as err:
            process = subprocess.Popen(
                [self.executable, *arguments],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        try:
            yield Running(process, stdout, stderr)
        finally:
            process.kill()
            process.wait()


def local_variables(folder):
    """SQLite and an output folder."""
    return {"DFO_DATABASE_URL": f"sqlite:///{folder / 'state.sqlite'}", "DFO_OUTPUT_DIR": str(folder / "out")}


def kafka_variables(servers, prefix):
    """Kafka in place of a folder, with topics and a transactional id that no other test uses."""
    return {
        "DFO_OUTPUT_DIR": "",
        "DFO_KAFKA_BOOTSTRAP_SERVERS": servers,
        "DFO_KAFKA_TRANSACTIONAL_ID_PREFIX": prefix,
        "DFO_KAFKA_PARTITIONS": "3",
        "DFO_TOPICS_ICE_TRADE_UPDATES": f"{prefix}updates",
        "DFO_TOPICS_ICE_TRADE_FAILURES": f"{prefix}failures",
    }


def folder_values(folder):
    """Return the values of the updates topic and of the failures topic, from an output folder."""
    files = [Path(folder) / f"ebury.dfo.ice-trade-{name}.jsonl" for name in ("updates", "failures")]
    return [file.read_bytes().splitlines() if file.exists() else [] for file in files]
