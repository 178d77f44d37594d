"""Keeps every process together under the ARM's limit, in any 60 seconds of the ARM's own clock."""

from collections import Counter
from datetime import datetime, timedelta

from msgspec.structs import replace

from dfo_trade_engine.regulatory.records import Gate

_WINDOW_TICKS = 601
_RECOVERY_EACH_MINUTE = 1.25
_LONGEST_BACK_OFF_SECONDS = 30
_LONGEST_RETRY_AFTER_SECONDS = 300


def room(gate: Gate, limit: int, now: datetime) -> int:
    """Return how many reports may go now."""
    if gate.paused_until and now < gate.paused_until:
        return 0
    tick = _tick(now)
    return max(limit - sum(count for ends, count in gate.spent.items() if ends > tick), 0)


def current_limit(gate: Gate, limit: int, now: datetime) -> int:
    """Return the limit, or less for a while after the ARM has throttled us."""
    if gate.throttled_at is None:
        return limit
    minutes = min(max((now - gate.throttled_at).total_seconds() / 60, 0), 120)
    return min(int(gate.ceiling * _RECOVERY_EACH_MINUTE**minutes), limit)


def reserve(gate: Gate, count: int, arrives_by: datetime, now: datetime) -> Gate:
    """Count reports as if they arrive at the last possible moment, which holds even if this process dies."""
    return _charged(gate, now, {_tick(arrives_by) + _WINDOW_TICKS: count}, {})


def arrived(gate: Gate, count: int, arrives_by: datetime, now: datetime) -> Gate:
    """The ARM has answered, so they arrived no later than now."""
    return _charged(gate, now, {_tick(now) + _WINDOW_TICKS: count}, {_tick(arrives_by) + _WINDOW_TICKS: count})


def refund(gate: Gate, count: int, arrives_by: datetime, now: datetime) -> Gate:
    return _charged(gate, now, {}, {_tick(arrives_by) + _WINDOW_TICKS: count})


def back_off(gate: Gate, now: datetime, asked_seconds: float | None = None) -> Gate:
    seconds = min(0.5 * 2 ** min(gate.failures, 10), _LONGEST_BACK_OFF_SECONDS)
    if asked_seconds:
        seconds = min(asked_seconds, _LONGEST_RETRY_AFTER_SECONDS)
    until = now + timedelta(seconds=seconds)
    return replace(gate, failures=gate.failures + 1, paused_until=max(until, gate.paused_until or until))


def slow_down(gate: Gate, limit: int, now: datetime) -> Gate:
    return replace(gate, ceiling=max(current_limit(gate, limit, now) // 2, 1), throttled_at=now)


def _charged(gate: Gate, now: datetime, more: dict[int, int], less: dict[int, int]) -> Gate:
    tick, spent = _tick(now), Counter(gate.spent) - Counter(less) + Counter(more)
    return replace(gate, spent={ends: count for ends, count in spent.items() if ends > tick})


def _tick(moment: datetime) -> int:
    return int(moment.timestamp() * 10)
