"""What every local server shares: a temporary folder and a process that can be killed and started again."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
START_SECONDS = 120


class ServiceUnavailableError(Exception):
    """A server cannot be started here. The message says why, and how to get it."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def program(name: str, advice: str, *more_folders: str | Path) -> str:
    folders = [os.environ.get("PATH", os.defpath), *map(str, more_folders)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise ServiceUnavailableError(f"`{name}` is not installed. {advice}")
    return found


def run(command: Sequence[str | Path], **options: Any) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode:
        raise ServiceUnavailableError(f"`{Path(command[0]).name}` failed: {done.stdout[-2000:]}")


class Server(ABC):
    """As a context manager, it starts on entry and leaves neither process nor data behind."""

    crash_signal = signal.SIGKILL
    user: str | None = None
    """Who runs the server, if not the current user."""

    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"dfo-{type(self).__name__.lower()}-"))
        self._process: subprocess.Popen[bytes] | None = None
        self._command: Sequence[str | Path] = ()

    @abstractmethod
    def prepare(self) -> Sequence[str | Path]:
        """Fill the folder, and return the command that runs the server in the foreground."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def log(self) -> str:
        """What the server has printed since it was last started."""
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> None:
        """Return once the server answers. After `kill`, it comes back on the same port with the same data."""
        self._command = self._command or self.prepare()
        with (self.folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                user=self.user,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise ServiceUnavailableError(f"{type(self).__name__} did not start: {self.log[-2000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        """Stop the server as a crash would."""
        if self._process is not None:
            self._process.send_signal(self.crash_signal)
            self._process.wait()

    def restart(self) -> None:
        self.kill()
        self.start()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
