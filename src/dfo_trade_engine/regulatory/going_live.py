"""Takes over from an earlier reporting system, so that its reports are not made again under new TRNs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import batched

from msgspec.structs import replace

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.paging import PAGE, pages
from dfo_trade_engine.regulatory.domain.lifecycle import UNKNOWN_NOTIONAL, is_as_imported
from dfo_trade_engine.regulatory.domain.records import Case, GoLive, Live
from dfo_trade_engine.regulatory.enriching import to_be_assessed
from dfo_trade_engine.regulatory.operator_actions import Operator
from dfo_trade_engine.regulatory.unit_of_work import CaseUnitOfWork, ReportingContext


def go_live(operator: Operator, cut_over: datetime, arm: str, reported: Mapping[str, str]) -> int:
    """Record the cut-over and the ARM, and import TRNs by trade id, all or none. Return how many were new.

    It may be repeated with the same cut-over, to import more or to move to another ARM.
    """
    if repeated := [trn for trn, times in Counter(reported.values()).items() if times > 1]:
        raise SettingsError(f"The TRN {repeated[0]} is given to more than one trade.")
    with operator.context.unit_of_work() as unit:
        if unit.sending.cut_over not in (None, cut_over):
            raise SettingsError(f"The cut-over is {unit.sending.cut_over}, and cannot be changed.")
        if cut_over > unit.now:
            raise SettingsError("The cut-over is in the future. Go live once the earlier system has stopped.")
        was_shadow = not unit.sending.go_lives
        record = GoLive(cut_over=cut_over, arm=arm, by=operator.by, why=operator.why, at=unit.now)
        unit.sending = replace(unit.sending, go_lives=(*unit.sending.go_lives, record))
        imported = sum(_import(dict(page), operator, unit) for page in batched(reported.items(), PAGE))
        for case in _all_cases(unit):
            if was_shadow and _is_ours_from(cut_over, case):
                unit.record(
                    to_be_assessed(case), "Went live, so it is assessed afresh.", by=operator.by, why=operator.why
                )
            elif unit.settled(case).state != case.state:
                unit.record(case, "Went live.", by=operator.by, why=operator.why)
    return imported


def require_live(context: ReportingContext, arm: str) -> None:
    with context.repo.reading() as state:
        go_lives = state.sending.get().go_lives
    if not go_lives:
        raise SettingsError("Live mode needs a cut-over and the TRNs already reported. Run `dfo regulatory go-live`.")
    if go_lives[-1].arm != arm:
        raise SettingsError(
            f"This database reports to {go_lives[-1].arm}, not {arm}. To move, run `dfo regulatory go-live` again."
        )


def _is_ours_from(cut_over: datetime, case: Case) -> bool:
    """Such a case was judged on the settings and reference data of a trial, which may since have been put right."""
    return bool(case.trade and case.trade.changed_at >= cut_over and case.state in ("queued", "excluded"))


def _import(reported: Mapping[str, str], operator: Operator, unit: CaseUnitOfWork) -> int:
    cases, imported = unit.state.cases.get(reported), 0
    for holder in unit.state.cases.of_trns(reported.values()):
        if reported.get(holder.key) != holder.trn:
            raise SettingsError(f"The TRN {holder.trn} belongs to {holder.key}. Nothing was imported.")
    for key, trn in reported.items():
        case = cases.get(key) or Case(key=key, trn=trn)
        if case.revision or case.file:
            if case.trn != trn:
                raise SettingsError(f"{key} is already reported as {case.trn}. Nothing was imported.")
            continue
        live = Live(firm=operator.context.settings.lei, imported=True)
        case = replace(case, trn=trn, live=live, revision=1, notional=UNKNOWN_NOTIONAL, owed_since=None)
        if case.trade and is_as_imported(case, unit.sending.cut_over):
            case = replace(case, notional=case.trade.terms.notional)
        unit.record(case, f"Imported as already reported under {trn}.", by=operator.by, why=operator.why)
        imported += 1
    unit.flush()
    return imported


def _all_cases(unit: CaseUnitOfWork) -> Iterator[Case]:
    for page in pages(unit.state.cases.page, "", lambda case: case.key):
        yield from page
        unit.flush()
