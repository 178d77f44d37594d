"""Finds the few fixes that clear the most legs. A leg is cleared only once all that is wrong with it is fixed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.support.cases import Case
from dfo_trade_engine.support.causes import DIRECTORY

_OF_A_COUNTERPARTY = ("client-id-missing", "client-id-format", "counterparty-ambiguous")
_OUTCOME_UNKNOWN = ("unreadable", "rule-failed")
"""These hide whatever else is wrong with the leg."""


class Fix(NamedTuple):
    """One edit by one person."""

    what: str
    where: str


@frozen(kw_only=True)
class Step:
    fixes: tuple[Fix, ...]
    """Several, if the legs need them all."""
    clears: int
    """Legs that it clears once the steps before it are done."""
    live: int


def best_fixes(cases: Sequence[Case], budget: int = 5) -> list[Step]:
    """Take again and again the step that clears the most legs for each edit, within the budget of edits."""
    needs = [(frozenset(_fixes(case)), case.is_live) for case in _clearable(cases)]
    steps = []
    while needs := [(fixes, is_live) for fixes, is_live in needs if 0 < len(fixes) <= budget]:
        legs = Counter(fixes for fixes, _ in needs)
        # Ties go to the first, which is the most urgent.
        best = max(legs, key=lambda fixes: sum(legs[part] for part in _parts(fixes)) / len(fixes))
        cleared = [is_live for fixes, is_live in needs if fixes <= best]
        steps.append(Step(fixes=tuple(sorted(best)), clears=len(cleared), live=sum(cleared)))
        needs = [(fixes - best, is_live) for fixes, is_live in needs]
        budget -= len(best)
    return steps


def _clearable(cases: Sequence[Case]) -> Iterator[Case]:
    """Of failed legs that ask for one free id, only one can have it: the rest would then be in conflict."""
    claimed = set()
    for case in cases:
        if case.failure.id and "leg-id-conflict" not in case.codes:
            if case.failure.id in claimed:
                continue
            claimed.add(case.failure.id)
        if not any(code in _OUTCOME_UNKNOWN for code in case.codes):
            yield case


def _fixes(case: Case) -> Iterator[Fix]:
    for violation in case.failure.violations:
        yield _shared_fix(violation) or Fix(violation.message, f"On ICE leg {case.failure.trade_leg_id}")


def _shared_fix(violation: Violation) -> Fix | None:
    if violation.code == "counterparty-unknown":
        return Fix(f"Add '{violation.value}' with its type and its Ebury ID, unless it is misspelt.", DIRECTORY)
    if violation.code in _OF_A_COUNTERPARTY:
        return Fix(violation.message, DIRECTORY)
    if violation.code == "portfolio-format" and (violation.value or "").strip():
        return Fix(f"Rename the portfolio '{violation.value}' to the agreed form.", "On the portfolio in ICE")
    return None


def _parts(fixes: frozenset[Fix]) -> Iterator[frozenset[Fix]]:
    return (frozenset(part) for size in range(1, len(fixes) + 1) for part in combinations(fixes, size))
