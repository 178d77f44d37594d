"""Takes in trades, and the legs that the feed refused, since those may be reportable too."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.regulatory.arrivals import Arrival, Normalised, case_key
from dfo_trade_engine.regulatory.domain.assessing import is_plausible, needs_of
from dfo_trade_engine.regulatory.domain.corrections import still_standing
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.regulatory.domain.lifecycle import is_as_imported
from dfo_trade_engine.regulatory.domain.records import Case, Terms, Trade, Verdict
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.ports import ReportingTransaction
from dfo_trade_engine.regulatory.unit_of_work import CaseUnitOfWork

_AWAITED = Verdict()


@frozen
class Intake:
    enricher: Enricher
    on_waiting: Callable[[], object] = lambda: None
    """Called, inside the transaction, when a trade has to wait for a look-up."""

    def __call__(self, arrivals: Sequence[Arrival], state: ReportingTransaction) -> None:
        self._start_look_ups(arrivals)
        with self.enricher.context.unit_of_work_in(state) as unit:
            keys = list(map(case_key, arrivals))
            cases = dict(state.cases.get(keys))
            for key, arrival in zip(keys, arrivals, strict=True):
                if isinstance(arrival, Normalised):
                    case = cases.get(key) or Case(key=key, trn=arrival.trn)
                    cases[key] = self._take_trade(case, arrival, unit)
                else:
                    case = cases.get(key) or Case(key=key, trn=trn_of("ICE", arrival.key, "FAILURE"))
                    cases[key] = _take_failure(case, arrival, unit)
            if any(case.verdict == _AWAITED for case in cases.values()):
                self.on_waiting()

    def _start_look_ups(self, arrivals: Sequence[Arrival]) -> None:
        """Before the sending state is locked, so that no other work waits for them."""
        context = self.enricher.context
        trades, now = (each for each in arrivals if isinstance(each, Normalised)), context.clock()
        for need in dict.fromkeys(need for trade in trades for need in needs_of(trade.terms, context.settings)):
            self.enricher.cache.want(need, now)

    def _take_trade(self, case: Case, arrival: Normalised, unit: CaseUnitOfWork) -> Case:
        old, terms, at = case.trade, arrival.terms, min(arrival.updated_at, unit.now)
        if old and arrival.version <= case.version:
            return case
        ended = ((old and old.terminated_at) or at) if arrival.is_terminated else None
        case, words = replace(case, version=arrival.version), f"Version {arrival.version} of the trade arrived."
        if old and (old.terms, old.terminated_at) == (terms, ended):
            return unit.record(case, f"{words} It changes nothing that is reported.")
        is_change = old is None or old.terms != terms
        trade = Trade(
            terms=terms,
            booked_at=arrival.created_at or at,
            changed_at=old.changed_at if old and not is_change else at,
            terminated_at=ended,
        )
        case = replace(
            case, trade=trade, dismissed=False, owed_since=case.owed_since or (at if is_plausible(at) else None)
        )
        if old:
            case = replace(case, corrections=still_standing(case.corrections, old.terms, terms))
        is_first_notional = not case.notional and terms.quantity and terms.quantity[0] > 0
        if is_first_notional or is_as_imported(case, unit.sending.cut_over):
            case = replace(case, notional=terms.notional)
        if old is None or old.terms.execution_time != terms.execution_time:
            case, words = self._check_skew(case, terms, words, unit)
        return unit.record(self.enricher.assessed(case, unit.now) if is_change else case, words)

    def _check_skew(self, case: Case, terms: Terms, words: str, unit: CaseUnitOfWork) -> tuple[Case, str]:
        ahead = (terms.execution_time or unit.now) - unit.now
        if ahead <= timedelta(seconds=self.enricher.context.settings.skew_seconds):
            return replace(case, skewed=False) if case.skewed else case, words
        unit.count("clock-skews")
        return replace(case, skewed=True), f"{words} Clock skew: its time is {ahead.total_seconds():.3f} s ahead."


def _take_failure(case: Case, failure: IceTradeFailure, unit: CaseUnitOfWork) -> Case:
    if case.entries and failure.version <= case.version:
        return case
    if failure.status == "open":
        verdict = Verdict(problems=tuple(f"The feed refused the leg: {each.message}" for each in failure.violations))
        verdict = verdict if verdict.problems else Verdict(problems=("The feed refused the leg.",))
    elif failure.resolution == "deleted":
        verdict = Verdict(exclusion="The refused leg was deleted.")
    else:
        verdict = Verdict(exclusion="The refused leg was fixed, and is accounted for as a trade.")
    times = (case.owed_since, failure.first_seen, failure.leg.last_update_time, unit.now)
    since = min(each for each in times if each and is_plausible(each))
    case = replace(case, version=failure.version, verdict=verdict, owed_since=since, dismissed=False)
    return unit.record(case, f"Version {failure.version} of the leg's failure arrived.")
