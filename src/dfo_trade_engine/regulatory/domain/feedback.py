"""Reads the ARM's advice against our manifest, and says what each answer means for its case."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from attrs import frozen
from msgspec.structs import replace

from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.regulatory.domain.records import Case, File, Live, Message, Rejection

type FileStatus = Literal["ACPT", "PART", "RCVD", "RJCT", "RMDR", "WARN", "INCF", "CRPT"]
type RecordStatus = Literal["ACPT", "PDNG", "RCVD", "RJCT"]

_DUPLICATE, _NOTHING_TO_CANCEL, _ALREADY_CANCELLED, _NO_DECISION_MAKER = "CON-023", "CON-024", "CON-025", "CON-570"
_MOST_CORRUPTIONS = 3
_FILE_REFUSED = frozenset({"RJCT", "INCF"})
_UNKNOWN_REPORT = "The ARM holds a report under this TRN that we have no record of."
_FIRST_COPY = "The file went twice, and its first copy may have been accepted."


class FeedbackError(DfoError):
    """The advice cannot be read, or does not add up."""


class Outcome(NamedTuple):
    status: RecordStatus
    rules: tuple[tuple[str, str], ...] = ()
    """Each a code and its description."""

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(f"{code}: {description}" for code, description in self.rules)


@frozen(kw_only=True)
class Advice:
    file_id: str
    status: FileStatus
    rules: tuple[tuple[str, str], ...] = ()
    total: int | None = None
    counts: Mapping[RecordStatus, int] | None = None
    records: Sequence[tuple[str, Outcome]] = ()
    """By LEI and TRN. Those accepted are usually left out."""


def outcomes(advice: Advice, file: File) -> list[Outcome]:
    """Return one for each message of the file. Acceptance is inferred only where the totals bear it out."""
    listed, ids = dict(advice.records), [message.record_id for message in file.messages]
    if advice.file_id != file.id:
        raise FeedbackError("It is about another file.")
    if len(listed) < len(advice.records) or not listed.keys() <= set(ids):
        raise FeedbackError("It lists a record twice, or one that the file does not hold.")
    unlisted = _of_unlisted(advice)
    found = [listed.get(record_id, unlisted) for record_id in ids]
    counted = Counter(outcome.status for outcome in found)
    if advice.counts is not None:
        if advice.total != len(ids) or +Counter(advice.counts) != counted:
            raise FeedbackError("Its totals do not agree with the file and the records listed.")
    elif advice.status in ("PART", "RMDR", "WARN") and len(listed) < len(ids):
        raise FeedbackError("It has no totals, and leaves records out.")
    if advice.status == "ACPT" and counted["RJCT"]:
        raise FeedbackError("It accepts the whole file, and rejects a record.")
    return found


def _of_unlisted(advice: Advice) -> Outcome:
    if advice.status in ("RJCT", "INCF", "CRPT"):
        return Outcome("RJCT", ((advice.status, "The whole file was rejected."), *advice.rules))
    return Outcome("RCVD" if advice.status == "RCVD" else "ACPT")


def answered(case: Case, message: Message, outcome: Outcome, *, repeated: bool) -> tuple[Case, str]:
    """Return the case after the answer, and words for the trail. `repeated` means that the file went twice."""
    if outcome.status in ("PDNG", "RCVD"):
        return replace(case, received=True), "The ARM has it, and has not decided."
    case = replace(case, file=None, received=False, rejection=None)
    codes = {code for code, _ in outcome.rules}
    if "CRPT" in codes and case.corruptions < _MOST_CORRUPTIONS:
        return replace(case, corruptions=case.corruptions + 1), "The file arrived corrupt, so it goes again."
    if message.report is None:
        return _cancellation_answered(case, outcome, codes, repeated)
    case = replace(case, revision=message.revision)
    if outcome.status == "ACPT" or (repeated and codes == {_DUPLICATE}):
        live = Live(firm=message.firm, report=message.report)
        words = "Accepted." if outcome.status == "ACPT" else "Accepted, as the refusal of our repeat shows."
        return replace(case, live=live, notional=message.notional, corruptions=0), words
    reasons = outcome.reasons or ("The ARM gave no reason.",)
    if _DUPLICATE in codes or (repeated and codes & _FILE_REFUSED):
        advice = f"{_UNKNOWN_REPORT if _DUPLICATE in codes else _FIRST_COPY} Resending cancels and replaces it."
        return replace(case, live=Live(firm=message.firm), rejection=Rejection(reasons=(*reasons, advice))), "Rejected."
    case = replace(case, rejection=Rejection(reasons=reasons, report=message.report))
    if _NO_DECISION_MAKER in codes and not message.report.trader_decided:
        corrections = case.corrections | {"trader_decided": "yes"}
        return replace(case, corrections=corrections), "Rejected. The trader is now named as the decision maker."
    return case, "Rejected."


def _cancellation_answered(case: Case, outcome: Outcome, codes: set[str], repeated: bool) -> tuple[Case, str]:
    if outcome.status == "ACPT" or codes == {_ALREADY_CANCELLED} or (repeated and codes == {_NOTHING_TO_CANCEL}):
        return replace(case, live=None, corruptions=0), "Cancelled."
    # With nothing to cancel, the report may stand under another TRN, and a new one would be a duplicate.
    live = None if _NOTHING_TO_CANCEL in codes else case.live
    rejection = Rejection(reasons=("The cancellation was rejected.", *outcome.reasons))
    return replace(case, live=live, rejection=rejection), "Rejected."
