"""Keeps every process together under the ARM's limit, in any 60 seconds of the ARM's own clock."""

from collections import Counter
from datetime import datetime, timedelta

from msgspec.structs import replace

from dfo_trade_engine.regulatory.domain.records import SendingState

_WINDOW_TICKS = 601
_RECOVERY_EACH_MINUTE = 1.25
_LONGEST_BACK_OFF_SECONDS = 30
_LONGEST_RETRY_AFTER_SECONDS = 300


def room(sending: SendingState, limit: int, now: datetime) -> int:
    """Return how many reports may go now."""
    if sending.paused_until and now < sending.paused_until:
        return 0
    tick = _tick(now)
    return max(limit - sum(count for ends, count in sending.spent.items() if ends > tick), 0)


def current_limit(sending: SendingState, limit: int, now: datetime) -> int:
    """Return the limit, or less for a while after the ARM has throttled us."""
    if sending.throttled_at is None:
        return limit
    minutes = min(max((now - sending.throttled_at).total_seconds() / 60, 0), 120)
    return min(int(sending.ceiling * _RECOVERY_EACH_MINUTE**minutes), limit)


def reserve(sending: SendingState, count: int, arrives_by: datetime, now: datetime) -> SendingState:
    """Count reports as if they arrive at the last possible moment, which holds even if this process dies."""
    return _charged(sending, now, {_tick(arrives_by) + _WINDOW_TICKS: count}, {})


def arrived(sending: SendingState, count: int, arrives_by: datetime, now: datetime) -> SendingState:
    """The ARM has answered, so they arrived no later than now."""
    return _charged(sending, now, {_tick(now) + _WINDOW_TICKS: count}, {_tick(arrives_by) + _WINDOW_TICKS: count})


def refund(sending: SendingState, count: int, arrives_by: datetime, now: datetime) -> SendingState:
    return _charged(sending, now, {}, {_tick(arrives_by) + _WINDOW_TICKS: count})


def back_off(sending: SendingState, now: datetime, asked_seconds: float | None = None) -> SendingState:
    seconds = min(0.5 * 2 ** min(sending.failures, 10), _LONGEST_BACK_OFF_SECONDS)
    if asked_seconds:
        seconds = min(asked_seconds, _LONGEST_RETRY_AFTER_SECONDS)
    until = now + timedelta(seconds=seconds)
    return replace(sending, failures=sending.failures + 1, paused_until=max(until, sending.paused_until or until))


def slow_down(sending: SendingState, limit: int, now: datetime) -> SendingState:
    return replace(sending, ceiling=max(current_limit(sending, limit, now) // 2, 1), throttled_at=now)


def _charged(sending: SendingState, now: datetime, more: dict[int, int], less: dict[int, int]) -> SendingState:
    tick, spent = _tick(now), Counter(sending.spent) - Counter(less) + Counter(more)
    return replace(sending, spent={ends: count for ends, count in spent.items() if ends > tick})


def _tick(moment: datetime) -> int:
    return int(moment.timestamp() * 10)
