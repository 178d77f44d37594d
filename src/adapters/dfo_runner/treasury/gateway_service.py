"""Runs the Quantum gateway, with its uploads on a second thread."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from attrs import define, field

from dfo_quantum.settings import QuantumSettings
from dfo_runner.consuming import ConsumerService
from dfo_runner.looping import when_lease_is_free
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.treasury.gateway.uploading import Uploader

_BACKLOG = 5_000
"""So many new instruments start a turn before it is due."""


@define(kw_only=True)
class Gateway:
    consumer: ConsumerService
    uploader: Uploader
    quantum: QuantumSettings
    _turn: Future[None] | None = field(default=None, init=False)
    _is_failing: bool = field(default=False, init=False)
    _due: float = field(default=0, init=False)
    _handled: int = field(default=0, init=False)

    def run(self, *, once: bool = False, stop: threading.Event | None = None) -> Tally:
        """Deliver until `stop` is set or, with `once`, until all that can go has gone."""
        stopping = stop or threading.Event()
        self._due = time.monotonic() + self.quantum.interval_seconds
        with ThreadPoolExecutor(1, "dfo-upload") as thread:
            tally = self.consumer.run(once=once, stop=stopping, after_batch=lambda: self._tend(thread, stopping))
        if once:
            self._finish_turn()
            # The lease may be a dead process's.
            patience = self.quantum.lease_seconds + 1
            when_lease_is_free(lambda: self.uploader.turn(stopping.is_set), patience, stopping)
        return tally

    def recover(self, stop: threading.Event) -> int:
        """Bring a new or older database up to what Quantum was sent, and send nothing. Return how many files."""
        if self.quantum.mode != "live":
            raise SettingsError("Only the live gateway has anything to recover, and DFO_QUANTUM_MODE is not live.")
        self.consumer.run(once=True, stop=stop)
        if stop.is_set():
            raise DfoError("Stopped before the end of the topic. Run it again.")
        return when_lease_is_free(self.uploader.recover, self.quantum.lease_seconds + 1, stop)

    def _tend(self, thread: ThreadPoolExecutor, stop: threading.Event) -> None:
        if self._turn and not self._turn.done():
            return
        self._finish_turn()
        handled = self.consumer.consumer.tally.handled
        if self._is_failing or time.monotonic() >= self._due or handled >= self._handled + _BACKLOG:
            self._due, self._handled = time.monotonic() + self.quantum.interval_seconds, handled
            self._turn = thread.submit(self.uploader.turn, stop.is_set)
            if self._is_failing:  # Waited for, so that the process counts as ready only once a turn has worked.
                self._finish_turn()

    def _finish_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            self._is_failing = True
            with suppress(LeaseHeldError):
                turn.result()
            self._is_failing = False
