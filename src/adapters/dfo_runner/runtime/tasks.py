"""A piece of work that a service does again and again, and how soon it is tried after a failure."""

import logging
from collections.abc import Callable
from threading import Event

from attrs import Factory, frozen

from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import DfoError
lazy from dfo_trade_engine.feed.ports import LoginRefusedError

logger = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 60.0
_LONGEST_LOGIN_RETRY_SECONDS = 1800.0


@frozen(kw_only=True)
class Turn:
    """What a task is given each time that it runs."""

    once: bool
    should_stop: Callable[[], bool]
    """A long turn asks this between its pieces, and returns when it is true."""
    beat: Callable[[], None]
    """Says that the turn is still moving."""
    piece_done: Callable[[], None]
    """Says that a piece of a long turn has succeeded."""


@frozen(kw_only=True)
class Task:
    turn: Callable[[Turn], object]
    """Does some work. If it returns anything true, there may be more, and it is called again at once."""
    interval_seconds: float
    """From the start of one turn to the start of the next."""
    longest_pause_seconds: float = 15
    """After a failure."""
    wake: Event = Factory(Event)
    """Cuts a side task's interval short."""
    wake_when: Callable[[], bool] = lambda: False
    """Asked after each piece of the main task's work."""
    let_go: Callable[[], object] = lambda: None
    """Gives up what it keeps between turns, such as a lease, so that another process can work while the checks fail."""


class Backoff:
    """Pauses that double from one failure to the next. A refused login is tried rarely, to spare the account."""

    def __init__(self, longest_seconds: float) -> None:
        self._longest = longest_seconds
        self.reset()

    def reset(self) -> None:
        self._retry, self._login_retry = _FIRST_RETRY_SECONDS, self._longest

    def after(self, error: DfoError, *, is_stopping: bool) -> float:
        """Log the failure, and return how long to wait."""
        if isinstance(error, LoginRefusedError):
            pause = max(self._login_retry, self._longest)
            self._login_retry = min(2 * pause, _LONGEST_LOGIN_RETRY_SECONDS)
        else:
            pause, self._retry = min(self._retry, self._longest), min(2 * self._retry, _LONGEST_RETRY_SECONDS)
        level = logging.INFO if isinstance(error, LeaseHeldError) else logging.ERROR
        outlook = "Stopping." if is_stopping else f"Trying again in {pause:g} s."
        logger.log(level, "%s %s", error, outlook, extra={"error": type(error).__name__})
        return pause


def grown_by(least: int, count: Callable[[], int]) -> Callable[[], bool]:
    """Return a `wake_when` that is true each time that a count has risen by so much."""
    last = 0

    def has_grown() -> bool:
        nonlocal last
        if grown := count() >= last + least:
            last = count()
        return grown

    return has_grown
