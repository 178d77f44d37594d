"""Accounts for everything: how reports stand on both clocks, and what became of each trade."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import batched

from attrs import frozen

from dfo_trade_engine.choices import choices
from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.paging import PAGE
from dfo_trade_engine.regulatory.arrivals import case_key
from dfo_trade_engine.regulatory.domain.pacing import current_limit
from dfo_trade_engine.regulatory.domain.records import Case, State
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext

DEAD_LETTER, SHADOWED = "dead-letter", "shadowed"

_ALERTS: dict[State, tuple[str, str]] = {
    "held": ("reports-held", "Trades that cannot be reported as they are"),
    "review": ("reports-in-review", "Reports that need a person's decision"),
}


@frozen(kw_only=True)
class Lateness:
    at_risk: int
    late: int


@frozen(kw_only=True)
class Status:
    cut_over: datetime | None
    states: Mapping[str, int]
    clocks: Mapping[str, Lateness]
    reports_per_minute: int
    counters: Mapping[str, int]
    alerts: tuple[Alert, ...]


@frozen(kw_only=True)
class Reconciliation:
    trades: Mapping[str, int]
    """By state."""
    refused_legs: Mapping[str, int]
    exclusions: Mapping[str, int]
    """Trades, by reason."""
    unreadable: int
    unaccounted: tuple[str, ...]


def status(context: ReportingContext) -> Status:
    """The clocks run for all that the ARM has not confirmed, dead letters included."""
    with context.repo.reading() as state:
        sending, alerts, counts = state.sending.get(), state.alerts.all(), state.cases.counts(choices(State))
        dead = [message.since for message in held_messages.every(state.held)]
        stopped = ("pending",) if sending.go_lives else ("pending", "queued")
        owed = dead + [since for standing, since in state.cases.owed() if standing not in stopped]
    now, settings, deadlines = context.clock(), context.settings, context.deadlines
    states = {_shown(name, sending.cut_over): counts.get(name, 0) for name in choices(State)}
    return Status(
        cut_over=sending.cut_over,
        states=states | {DEAD_LETTER: len(dead)},
        clocks={
            "internal": _lateness(map(deadlines.internal, owed), now, settings.internal_warning_seconds),
            "legal": _lateness(map(deadlines.legal, owed), now, settings.legal_warning_seconds),
        },
        reports_per_minute=current_limit(sending, settings.reports_per_minute, now),
        counters=sending.counters,
        alerts=tuple(alerts),
    )


def most_urgent(context: ReportingContext, states: Iterable[State], limit: int) -> tuple[list[Case], int]:
    """Return the cases in those states that have been owed the longest, and how many there are in all."""
    wanted, now = list(dict.fromkeys(states)), context.clock()
    with context.repo.reading() as state:
        found = [case for each in wanted for case in state.cases.in_state(each, limit)]
        return sorted(found, key=lambda case: case.owed_since or now)[:limit], sum(state.cases.counts(wanted).values())


def update_alerts(context: ReportingContext) -> None:
    with context.repo.reading() as state:
        counts, found = state.cases.counts(_ALERTS), {alert.kind: alert.message for alert in state.alerts.all()}
    for standing, (kind, words) in _ALERTS.items():
        number = counts.get(standing)
        message = f"{words}: {number}. See `dfo regulatory list --state {standing}`." if number else None
        if message != found.get(kind):
            with context.repo.work() as state:
                if message:
                    state.alerts.open(Alert(kind=kind, subject="", message=message, since=context.clock()))
                else:
                    state.alerts.close(kind, "")


def reconcile(context: ReportingContext, trades: Iterable[bytes], failures: Iterable[bytes]) -> Reconciliation:
    """Read both topics afresh, and look for the last version of each trade and refused leg among the cases."""
    topics = (_last_versions(trades, TradeUpdate), _last_versions(failures, IceTradeFailure))
    by_state, exclusions = (Counter[str](), Counter[str]()), Counter[str]()
    unaccounted: list[str] = []
    with context.repo.reading() as state:
        cut_over, held = state.sending.get().cut_over, list(held_messages.every(state.held))
        dead = {key for message in held for key in (message.key, f"ICE-LEG-{message.key}")}
        for (versions, _), counted in zip(topics, by_state, strict=True):
            for page in batched(versions, PAGE):
                cases = state.cases.get(page)
                for key in page:
                    if (case := cases.get(key)) and case.version >= versions[key]:
                        counted[_shown(case.state, cut_over)] += 1
                        if case.state == "excluded" and case.trade:
                            exclusions.update(case.reasons)
                    elif key in dead:
                        counted[DEAD_LETTER] += 1
                    else:
                        unaccounted.append(key)
    unreadable = [value for _, values in topics for value in values]
    if lost := len(set(unreadable) - {message.record.value for message in held}):
        unaccounted.append(f"{lost} unreadable and not held")
    return Reconciliation(
        trades=dict(by_state[0]),
        refused_legs=dict(by_state[1]),
        exclusions=dict(exclusions),
        unreadable=len(unreadable),
        unaccounted=tuple(unaccounted),
    )


def _last_versions(
    values: Iterable[bytes], kind: type[TradeUpdate] | type[IceTradeFailure]
) -> tuple[dict[str, int], list[bytes]]:
    versions: dict[str, int] = {}
    unreadable = []
    for value in values:
        try:
            event = decode(value, TradeUpdate) if kind is TradeUpdate else decode(value, IceTradeFailure)
        except InputError:
            unreadable.append(value)
        else:
            key = case_key(event)
            versions[key] = max(event.version, versions.get(key, 0))
    return versions, unreadable


def _shown(state: State, cut_over: datetime | None) -> str:
    return SHADOWED if state == "queued" and cut_over is None else state


def _lateness(deadlines: Iterable[datetime], now: datetime, warning_seconds: float) -> Lateness:
    soon = now + timedelta(seconds=warning_seconds)
    near = [deadline for deadline in deadlines if deadline <= soon]
    late = sum(deadline < now for deadline in near)
    return Lateness(at_risk=len(near) - late, late=late)
