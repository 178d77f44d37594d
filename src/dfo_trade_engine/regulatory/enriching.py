"""Joins cases to reference data, and tries them again when it changes."""

from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256
from typing import cast

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.regulatory.domain.assessing import assess, needs_of
from dfo_trade_engine.regulatory.domain.corrections import corrected
from dfo_trade_engine.regulatory.domain.records import Case, Verdict
from dfo_trade_engine.regulatory.reference import Answer, Need, ReferenceCache
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext

_AT_ONCE = 2_000
_ASKED_FOR = "again"


def to_be_assessed(case: Case) -> Case:
    """For a caller that has no reference data. Nothing is sent for the case until a running process has looked."""
    return replace(case, verdict=Verdict(), waits=(_ASKED_FOR,)) if case.trade else case


@frozen(kw_only=True)
class Enricher:
    context: ReportingContext
    cache: ReferenceCache

    def assessed(self, case: Case, now: datetime) -> Case:
        """Use what the cache holds now, and call nothing."""
        assert case.trade
        terms, settings = corrected(case.trade.terms, case.corrections), self.context.settings
        answers = {need: self.cache.peek(need, now) for need in needs_of(terms, settings)}
        verdict = assess(terms, {kind: answer for (kind, _), answer in answers.items()}, case.corrections, settings)
        is_clear = verdict.report and not case.rejection
        return replace(case, verdict=verdict, waits=() if is_clear else _waits(answers, verdict))

    def turn(self) -> int:
        """Assess again the cases whose reference data has come or changed. Return how many."""
        with self.context.repo.reading() as state:
            waits = state.cases.waits()
        now = self.context.clock()
        if not (changed := [wait for wait in waits if self._has_changed(wait, now)]):
            return 0
        with self.context.unit_of_work() as unit:
            cases = unit.state.cases.waiting_on(changed, _AT_ONCE)
            for old in cases:
                new = self.assessed(old, unit.now)
                if new.verdict == old.verdict:
                    unit.keep(new)
                else:
                    unit.record(new, "Assessed with reference data.")
        return len(cases)

    def _has_changed(self, wait: str, now: datetime) -> bool:
        if wait == _ASKED_FOR:
            return True
        seen, kind, key = wait.split(" ", 2)
        need = cast(Need, (kind, key))
        self.cache.want(need, now)
        answer = self.cache.peek(need, now)
        # That this process has no answer is no news to a case that had one.
        if answer == "awaited" or (answer == "unavailable" and seen != "awaited"):
            return False
        return _fingerprint(answer) != seen


def _waits(answers: Mapping[Need, Answer], verdict: Verdict) -> tuple[str, ...]:
    if verdict.exclusion:
        return ()
    return tuple(f"{_fingerprint(answer)} {kind} {key}" for (kind, key), answer in answers.items())


def _fingerprint(answer: Answer) -> str:
    return answer if isinstance(answer, str) else sha256(repr(answer).encode()).hexdigest()[:16]
