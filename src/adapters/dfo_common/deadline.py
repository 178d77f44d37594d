"""A deadline on the whole of a call. Libraries time each read, so a server that trickles could hold one for hours."""

import socket
import struct
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from contextvars import ContextVar, copy_context

GLANCE_SECONDS = 0.05
"""A thread cannot wait on two things at once, so it waits on one and looks at the other this often."""

_DROP_UNSENT = struct.pack("ii", 1, 0)
_current: ContextVar[_Call] = ContextVar("call")


class DeadlineError(TimeoutError):
    """The caller has stopped waiting. The work may or may not have taken effect."""


def within[T](seconds: float, work: Callable[[], T], *, name: str, abandoned: threading.Event | None = None) -> T:
    """Do the work on a thread of this name, and walk away from it once time is up or `abandoned` is set.

    A thread cannot be ended from outside, so work that must not go on uses `cut_when_late` or `raise_if_late`.
    """
    call, outcome = _Call(seconds), Future[T]()

    def run() -> None:
        _current.set(call)
        try:
            with closing(call):
                result = work()
        except BaseException as error:  # noqa: BLE001 - raised again on the caller's thread
            outcome.set_exception(error)
        else:
            outcome.set_result(result)

    threading.Thread(target=copy_context().run, args=(run,), name=name, daemon=True).start()
    try:
        while not wait([outcome], min(call.ends_at - time.monotonic(), GLANCE_SECONDS)).done:
            if time.monotonic() >= call.ends_at or (abandoned and abandoned.is_set()):
                raise call.timed_out()
    finally:
        call.give_up()
    return outcome.result()


def raise_if_late() -> None:
    """From inside `within`: end the work if nobody waits for it."""
    _current.get().raise_if_late()


def renew_deadline() -> None:
    """From inside `within`: allow the whole time again, for an answer without which the work would be repeated."""
    _current.get().renew()


def cut_when_late(connection: socket.socket) -> None:
    """From inside `within`: have the connection cut before the caller walks away, so that it sends nothing later."""
    _current.get().watch(connection)


class _Call:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._is_late = False
        self._watched: list[socket.socket] = []
        self.renew()

    def renew(self) -> None:
        self.ends_at = time.monotonic() + self._seconds

    def timed_out(self) -> DeadlineError:
        return DeadlineError(f"timed out after {self._seconds:g} s")

    def raise_if_late(self) -> None:
        if self._is_late:
            raise self.timed_out()

    def watch(self, connection: socket.socket) -> None:
        with self._lock:
            if self._is_late:
                connection.close()
                raise self.timed_out()
            # A duplicate, since the work may close its own or hand it over to TLS.
            self._watched.append(socket.socket(fileno=socket.dup(connection.fileno())))

    def give_up(self) -> None:
        with self._lock:
            self._is_late = True
            for connection in self._watched:
                with suppress(OSError):
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _DROP_UNSENT)
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Spare the connections of work that has ended."""
        with self._lock:
            while self._watched:
                self._watched.pop().close()
