"""A deadline on our side of a socket, since a server that is dead or frozen enforces none."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

_CHECK_SECONDS = 0.5


class Watchdog:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._due: float | None = None
        self.has_fired = False

    @contextmanager
    def watching(self, descriptor: int) -> Iterator[None]:
        """Through the block, shut the socket down if a call overruns."""
        done = Event()
        # A duplicate, because the driver may close its descriptor and another socket may then get the number.
        watched = socket.socket(fileno=os.dup(descriptor))
        Thread(target=self._watch, args=(watched, done), name="dfo-database-watchdog", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    @contextmanager
    def call(self) -> Iterator[None]:
        self._due = time.monotonic() + self._seconds
        try:
            yield
        finally:
            self._due = None

    def _watch(self, watched: socket.socket, done: Event) -> None:
        with watched:
            while not done.wait(_CHECK_SECONDS):
                if (due := self._due) is not None and time.monotonic() > due:
                    self.has_fired = True
                    with suppress(OSError):
                        watched.shutdown(socket.SHUT_RDWR)
                    return
