"""How long to keep trying: for minutes while ICE asks us to slow down, for seconds while it is broken."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from dfo_common.http import Reply
from dfo_trade_engine.feed.ports import IceError

logger = logging.getLogger(__name__)

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})

_TRIES_WHILE_BROKEN = 3
_SECONDS_WHILE_BROKEN = 10
_SHORTEST_WAIT = 0.25
_wait_while_throttled = wait_exponential(multiplier=0.5, max=30) + wait_random(0, _SHORTEST_WAIT)


class TransientError(IceError):
    """The same request may succeed in a while."""

    def __init__(self, message: str, *, took: float, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.took = took
        self.reply = reply
        self.throttled = reply is not None and reply.status == HTTPStatus.TOO_MANY_REQUESTS


def retrying(retry_seconds: float, back_off: Callable[[float], None]) -> Retrying:
    """Return the retry loop of one call. It raises the last `TransientError` when its patience runs out."""
    patience = _Patience(retry_seconds)
    return Retrying(
        retry=retry_if_exception_type(TransientError),
        after=patience.note,
        wait=patience.wait,
        stop=patience.is_spent,
        before_sleep=patience.log,
        sleep=back_off,
        reraise=True,
    )


class _Patience:
    def __init__(self, retry_seconds: float) -> None:
        self._retry_seconds = retry_seconds
        self._throttled = False
        self._asked: float | None = None
        self._problem = ""
        self._broken_tries: list[float] = []
        """How long each of them took."""

    def note(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientError)
        self._throttled, self._problem = error.throttled, str(error)
        self._asked = error.reply.retry_after if error.reply else None
        if not error.throttled:
            self._broken_tries.append(error.took)

    def wait(self, state: RetryCallState) -> float:
        if self._asked is not None:
            return max(self._asked, _SHORTEST_WAIT)
        return _wait_while_throttled(state) if self._throttled else _SHORTEST_WAIT * len(self._broken_tries)

    def is_spent(self, state: RetryCallState) -> bool:
        if self._throttled:
            return (state.seconds_since_start or 0) + state.upcoming_sleep > self._retry_seconds
        spent = sum(self._broken_tries) + state.upcoming_sleep
        return len(self._broken_tries) >= _TRIES_WHILE_BROKEN or spent > _SECONDS_WHILE_BROKEN

    def log(self, state: RetryCallState) -> None:
        # A few quick tries either succeed or end in an error that says the same.
        level = logging.WARNING if self._throttled else logging.DEBUG
        logger.log(level, "%s Trying again in %.1f s.", self._problem, state.upcoming_sleep)
