"""A real `dfo` process that can be killed, paused and started again."""

import signal
import subprocess
import time
from pathlib import Path

from tests.system.commands import PATIENCE_SECONDS, Dfo


class CampaignError(Exception):
    """Something went wrong that is not a matter for the checker, such as a process that died or hung."""


def wait_until(condition, what, *, pause=0.05, seconds=PATIENCE_SECONDS):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise CampaignError(f"Waited {seconds} s for {what}.")
        time.sleep(pause)
    return value


class Worker:
    """A long-running command. As a context manager it starts on entry, and is gone on exit."""

    def __init__(self, dfo: Dfo, *arguments, log: Path):
        self.name, self.log = log.stem, log
        self._command, self._environment = [dfo.executable, *arguments], dfo.environment

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    def start(self):
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, env=self._environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self):
        self._send(signal.SIGKILL)
        self._process.wait()

    def pause(self):
        self._send(signal.SIGSTOP)

    def resume(self):
        self._send(signal.SIGCONT)

    def stop(self):
        """Ask it to stop, and require that it does so cleanly and has never shown a traceback."""
        self._send(signal.SIGTERM)
        wait_until(lambda: self._process.poll() is not None, f"{self.name} to stop")
        if self._process.returncode or "Traceback" in self.log.read_text():
            raise CampaignError(f"{self.name} exited with {self._process.returncode}, or showed a traceback.")

    def require_alive(self):
        if self._process.poll() is not None:
            raise CampaignError(f"{self.name} exited by itself, with {self._process.returncode}.")

    def _send(self, number):
        self.require_alive()
        self._process.send_signal(number)
