"""Takes over from an earlier reporting system, so that its reports are not made again under new TRNs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import batched

from msgspec.structs import replace

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.regulatory.docket import Docket, Office
from dfo_trade_engine.regulatory.enriching import to_be_assessed
from dfo_trade_engine.regulatory.lifecycle import UNKNOWN_NOTIONAL, is_as_imported
from dfo_trade_engine.regulatory.operating import Operator
from dfo_trade_engine.regulatory.records import Case, GoLive, Live

_PAGE = 2_000


def go_live(operator: Operator, cut_over: datetime, arm: str, reported: Mapping[str, str]) -> int:
    """Record the cut-over and the ARM, and import TRNs by trade id, all or none. Return how many were new.

    It may be repeated with the same cut-over, to import more or to move to another ARM.
    """
    if repeated := [trn for trn, times in Counter(reported.values()).items() if times > 1]:
        raise SettingsError(f"The TRN {repeated[0]} is given to more than one trade.")
    with operator.office.docket() as docket:
        if docket.gate.cut_over not in (None, cut_over):
            raise SettingsError(f"The cut-over is {docket.gate.cut_over}, and cannot be changed.")
        if cut_over > docket.now:
            raise SettingsError("The cut-over is in the future. Go live once the earlier system has stopped.")
        was_shadow = not docket.gate.go_lives
        record = GoLive(cut_over=cut_over, arm=arm, by=operator.by, why=operator.why, at=docket.now)
        docket.gate = replace(docket.gate, go_lives=(*docket.gate.go_lives, record))
        imported = sum(_import(dict(page), operator, docket) for page in batched(reported.items(), _PAGE))
        for case in _all_cases(docket):
            if was_shadow and _is_ours_from(cut_over, case):
                docket.record(
                    to_be_assessed(case), "Went live, so it is assessed afresh.", by=operator.by, why=operator.why
                )
            elif docket.settled(case).state != case.state:
                docket.record(case, "Went live.", by=operator.by, why=operator.why)
    return imported


def require_live(office: Office, arm: str) -> None:
    with office.repo.reading() as state:
        go_lives = state.gate.get().go_lives
    if not go_lives:
        raise SettingsError("Live mode needs a cut-over and the TRNs already reported. Run `dfo regulatory go-live`.")
    if go_lives[-1].arm != arm:
        raise SettingsError(
            f"This database reports to {go_lives[-1].arm}, not {arm}. To move, run `dfo regulatory go-live` again."
        )


def _is_ours_from(cut_over: datetime, case: Case) -> bool:
    """Such a case was judged on the settings and reference data of a trial, which may since have been put right."""
    return bool(case.trade and case.trade.changed_at >= cut_over and case.state in ("queued", "excluded"))


def _import(reported: Mapping[str, str], operator: Operator, docket: Docket) -> int:
    cases, imported = docket.state.cases.get(reported), 0
    for holder in docket.state.cases.of_trns(reported.values()):
        if reported.get(holder.key) != holder.trn:
            raise SettingsError(f"The TRN {holder.trn} belongs to {holder.key}. Nothing was imported.")
    for key, trn in reported.items():
        case = cases.get(key) or Case(key=key, trn=trn)
        if case.revision or case.file:
            if case.trn != trn:
                raise SettingsError(f"{key} is already reported as {case.trn}. Nothing was imported.")
            continue
        live = Live(firm=operator.office.settings.lei, imported=True)
        case = replace(case, trn=trn, live=live, revision=1, notional=UNKNOWN_NOTIONAL, owed_since=None)
        if case.trade and is_as_imported(case, docket.gate.cut_over):
            case = replace(case, notional=case.trade.terms.notional)
        docket.record(case, f"Imported as already reported under {trn}.", by=operator.by, why=operator.why)
        imported += 1
    docket.flush()
    return imported


def _all_cases(docket: Docket) -> Iterator[Case]:
    after = ""
    while page := docket.state.cases.page(after, _PAGE):
        yield from page
        docket.flush()
        after = page[-1].key
