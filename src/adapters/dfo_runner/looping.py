"""A loop for a command of your own, and the wait for a lease."""

import logging
import threading
import time
from collections.abc import Callable

from dfo_runner.runtime.tasks import Task, Turn
from dfo_trade_engine.delivery.errors import LeaseHeldError
lazy from dfo_runner.runtime.service import Service

logger = logging.getLogger(__name__)

_LEASE_RETRY_SECONDS = 0.5


def keep_running(work: Callable[[], object], interval_seconds: float, stop: threading.Event) -> None:
    """Do the work now and then every interval, as the one task of a `Service` that serves no metrics."""

    def turn(_: Turn) -> None:
        work()

    task = Task(turn=turn, interval_seconds=interval_seconds, longest_pause_seconds=interval_seconds)
    Service(name="loop", main=task, result=lambda: None).run(stop=stop)


def when_lease_is_free[T](work: Callable[[], T], patience_seconds: float, stop: threading.Event) -> T:
    """Return what the work does. Raise its `LeaseHeldError` once patience runs out or `stop` is set."""
    give_up_at, announced = time.monotonic() + patience_seconds, False
    while True:
        try:
            return work()
        except LeaseHeldError:
            if time.monotonic() >= give_up_at:
                raise
            if not announced:
                logger.info("Another process holds the lease. Waiting up to %g s for it.", patience_seconds)
                announced = True
            if stop.wait(_LEASE_RETRY_SECONDS):
                raise
