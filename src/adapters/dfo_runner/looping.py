"""The loop of every long-running command, and the wait for a lease."""

import logging
import threading
import time
from collections.abc import Callable

from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.feed.ports import LoginRefusedError

logger = logging.getLogger(__name__)


_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 60.0
_LONGEST_LOGIN_RETRY_SECONDS = 1800.0
_LEASE_RETRY_SECONDS = 0.5


def keep_running(work: Callable[[], object], interval_seconds: float, stop: threading.Event) -> None:
    """Do the work now and then every interval, from start to start, until `stop` is set.

    After a `DfoError`, log it and try again sooner. A `SettingsError` ends the loop, since waiting cannot cure it.
    A refused login is tried ever more rarely, so as not to lock the account.
    """
    retry, login_retry = _FIRST_RETRY_SECONDS, interval_seconds
    while not stop.is_set():
        started = time.monotonic()
        try:
            work()
        except SettingsError:
            raise
        except DfoError as error:
            if isinstance(error, LoginRefusedError):
                pause = max(login_retry, interval_seconds)
                login_retry = min(2 * pause, _LONGEST_LOGIN_RETRY_SECONDS)
            else:
                pause, retry = min(retry, interval_seconds), min(2 * retry, _LONGEST_RETRY_SECONDS)
            level = logging.INFO if isinstance(error, LeaseHeldError) else logging.ERROR
            outlook = "Stopping." if stop.is_set() else f"Trying again in {pause:g} s."
            logger.log(level, "%s %s", error, outlook, extra={"error": type(error).__name__})
        else:
            pause = started + interval_seconds - time.monotonic()
            retry, login_retry = _FIRST_RETRY_SECONDS, interval_seconds
        stop.wait(max(pause, 0))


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
