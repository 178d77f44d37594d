"""Every wait between requests. All threads share them, and any of them can be cut short."""

import threading
import time

from dfo_common.deadline import GLANCE_SECONDS
from dfo_trade_engine.feed.ports import IceError


class AbandonedError(IceError):
    """Nobody is waiting for this call any more."""

    def __init__(self) -> None:
        super().__init__("Stopped while waiting for ICE.")


class Pace:
    def __init__(self, requests_per_second: float | None, stop: threading.Event) -> None:
        self._interval = 1 / requests_per_second if requests_per_second else 0.0
        self._stop = stop
        self._lock = threading.Lock()
        self._resume_at = self._next_turn = time.monotonic()

    def back_off(self, seconds: float) -> None:
        """Hold back the next request of every thread."""
        with self._lock:
            self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def sit_out_back_off(self, abandoned: threading.Event) -> None:
        while (left := self._resume_at - time.monotonic()) > 0:
            self._pause(left, abandoned)

    def take_turn(self, abandoned: threading.Event) -> None:
        """Return when a request may go: no back-off is running, and the rate limit has room."""
        while not abandoned.is_set():
            with self._lock:
                now = time.monotonic()
                left = max(self._resume_at, self._next_turn) - now
                if left <= 0:
                    self._next_turn = now + self._interval
                    return
            self._pause(left, abandoned)
        raise AbandonedError

    def _pause(self, seconds: float, abandoned: threading.Event) -> None:
        if self._stop.wait(min(seconds, GLANCE_SECONDS)) or abandoned.is_set():
            raise AbandonedError
