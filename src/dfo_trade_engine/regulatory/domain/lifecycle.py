"""The state machine of one TRN: what should be live at the ARM, against what is known to be."""

from datetime import datetime
from decimal import Decimal

from msgspec.structs import replace

from dfo_trade_engine.regulatory.domain.assessing import is_plausible
from dfo_trade_engine.regulatory.domain.deadlines import Deadlines
from dfo_trade_engine.regulatory.domain.records import OPEN_STATES, Case, Message, State, Trade

type Standing = tuple[State, tuple[str, ...]]

UNKNOWN_NOTIONAL = (Decimal(0), "")
"""Equal to no trade's, so a trade that was never seen as it stood at the cut-over goes to review."""

_QUEUED: Standing = ("queued", ())
_NOTIONAL = "The notional has changed, which may be a new transaction. If it is a correction, resend it."
_UNSEEN = "Its report was imported, and the trade has changed since the cut-over. To replace the report, resend it."
_HISTORY = "It was executed before the cut-over, and no TRN was imported for it. If it was never reported, resend it."
_TERMINATED = "It is reported, but ended early, which may be a transaction of its own. Decide, and then dismiss it."


def settle(case: Case, cut_over: datetime | None, deadlines: Deadlines, now: datetime) -> Case:
    """Return the case with the state and the clocks that follow from its facts."""
    state, reasons = _standing(case, cut_over)
    if case.dismissed and state in ("held", "review"):
        state = "dismissed"
    since = _owed_since(case, now) if state in OPEN_STATES else None
    return replace(
        case,
        state=state,
        reasons=reasons,
        owed_since=since,
        due_at=deadlines.nearest(since, now) if since and state == "queued" else since,
        waits=() if state in ("reported", "cancelled", "excluded") else case.waits,
    )


def next_message(case: Case) -> Message:
    """For a queued case. There is no amendment: whatever is live is cancelled, and only then reported anew."""
    if case.live:
        return Message(key=case.key, trn=case.trn, firm=case.live.firm, revision=case.revision)
    report = case.verdict.report
    assert report and case.trade
    return Message(
        key=case.key,
        trn=case.trn,
        firm=report.firm,
        revision=case.revision + 1,
        report=report,
        notional=case.trade.terms.notional,
    )


def is_as_imported(case: Case, cut_over: datetime | None) -> bool:
    """Say whether an earlier system's report is live, and the trade has not changed since that system stopped."""
    trade = case.trade
    if not (case.live and case.live.imported and cut_over) or case.withdrawn:
        return False
    return trade is None or (trade.terms.active and trade.changed_at <= cut_over)


def _standing(case: Case, cut_over: datetime | None) -> Standing:
    trade, verdict, rejection = case.trade, case.verdict, case.rejection
    if case.file:
        return "pending" if case.received else "in-doubt", ()
    if rejection and rejection.report in (None, verdict.report) and not (case.withdrawn and rejection.report):
        return "review", rejection.reasons
    if is_as_imported(case, cut_over):
        return _reported(case, ended_after=cut_over)
    if case.withdrawn or verdict.exclusion:
        reason = verdict.exclusion or "A person cancelled it."
        return _QUEUED if case.live else ("cancelled" if case.revision else "excluded", (reason,))
    if verdict.problems:
        return "held", verdict.problems
    if trade is None or verdict.report is None:
        return "enriching", ()
    if case.live and case.live.report == verdict.report:
        return _reported(case, ended_after=None)
    return _before_sending(case, trade, verdict.report.execution_time, cut_over)


def _before_sending(case: Case, trade: Trade, executed: datetime, cut_over: datetime | None) -> Standing:
    if case.notional and case.notional != trade.terms.notional:
        return "review", (_UNSEEN if case.notional == UNKNOWN_NOTIONAL else _NOTIONAL,)
    if cut_over and executed < cut_over and not (case.revision or case.approved):
        return "review", (_HISTORY,)
    return _QUEUED


def _reported(case: Case, ended_after: datetime | None) -> Standing:
    ended = case.trade.terminated_at if case.trade else None
    if ended and not case.dismissed and (ended_after is None or ended > ended_after):
        return "review", (_TERMINATED,)
    return "reported", ()


def _owed_since(case: Case, now: datetime) -> datetime:
    """A first report is owed from the execution, and no later correction or rejection restarts the clocks."""
    since, trade, report = case.owed_since or now, case.trade, case.verdict.report
    if case.revision or trade is None:
        return since
    began = report.execution_time if report else trade.terms.execution_time or trade.booked_at
    return min(since, began) if is_plausible(began) else since
