"""What every ARM adapter, source of reference data and reporting store must do."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pytest
from msgspec.structs import replace

from dfo_trade_engine.regulatory.domain.feedback import outcomes
from dfo_trade_engine.regulatory.domain.records import (
    Case,
    File,
    Message,
    Person,
    Report,
    SendingState,
    TrailEntry,
    Verdict,
)
from dfo_trade_engine.regulatory.ports import Arm, ArmError, NotTakenError, ReportingRepo, ThrottledError
from dfo_trade_engine.regulatory.reference import Need, Reference, ReferenceDataError, ReferenceSource

NOW = datetime(2025, 3, 4, 9, 15, 7, 123456, tzinfo=UTC)
FIRM = "TEST00FIRM0000000041"
REPORT = Report(
    firm=FIRM,
    counterparty="TEST00CLIENT00000028",
    firm_buys=False,
    client_branch="GB",
    execution_time=NOW,
    capacity="DEAL",
    quantity=(Decimal("1234567890123.45678"), "GBP"),
    price=(Decimal("1.2650"), "USD"),
    isin="EZTESTFWD001",
    trader=Person(id="GBTEST1", scheme="NIDN", country="GB"),
)
REFERENCES: dict[Need, Reference] = {
    ("counterparty", "JUNIPER & SLATE/É?"): Reference(id=REPORT.counterparty, scope="commercial-payments"),
    ("trader", "LDN-1"): Reference(id="GBTEST1", scheme="NIDN", country="GB", capacity="DEAL"),
}

_HOUR = timedelta(hours=1)


def a_file(file_id: str, **reports: Report | None) -> File:
    """Give each TRN its report, or None for a cancellation."""
    messages = [Message(key=trn, trn=trn, firm=FIRM, revision=1, report=report) for trn, report in reports.items()]
    return File(id=file_id, created_at=NOW, submitter=FIRM, messages=tuple(messages), ask_at=NOW)


def _codes(arm: Arm, file: File) -> list[str]:
    return [each.rules[0][0] if each.rules else each.status for each in outcomes(arm.submit(file), file)]


class ArmContract:
    """Needs `arm`, and `afflict`, which takes `down`, `drops_replies` or `reports_per_minute`."""

    def test_a_trn_is_live_once_and_cancelled_once(self, arm: Arm) -> None:
        assert _codes(arm, a_file("F1", A=REPORT, B=None)) == ["ACPT", "CON-024"]
        assert _codes(arm, a_file("F2", A=REPORT, B=REPORT)) == ["CON-023", "ACPT"]
        assert _codes(arm, a_file("F3", A=None, B=None)) == ["ACPT", "ACPT"]
        assert _codes(arm, a_file("F4", A=None, B=REPORT)) == ["CON-025", "ACPT"]

    def test_a_lost_reply_is_a_doubt_that_asking_settles(self, arm: Arm, afflict: Callable[..., None]) -> None:
        afflict(drops_replies=True)
        with pytest.raises(ArmError) as raised:
            arm.submit(file := a_file("F1", A=REPORT))
        assert not isinstance(raised.value, NotTakenError)
        assert (advice := arm.advice_on("F1")) and outcomes(advice, file)[0].status == "ACPT"
        assert arm.advice_on("F2") is None

    def test_a_throttled_file_is_not_taken(self, arm: Arm, afflict: Callable[..., None]) -> None:
        afflict(reports_per_minute=1)
        with pytest.raises(ThrottledError):
            arm.submit(a_file("F1", A=REPORT, B=REPORT))
        assert arm.advice_on("F1") is None

    def test_an_outage_is_never_taken_for_a_file_unknown(self, arm: Arm, afflict: Callable[..., None]) -> None:
        afflict(down=True)
        with pytest.raises(ArmError):
            arm.advice_on("F1")


class ReferenceSourceContract:
    """Needs `source`, which holds `REFERENCES`, and `break_source`."""

    def test_a_key_is_known_only_under_its_own_kind(self, source: ReferenceSource) -> None:
        assert {need: source.look_up(*need) for need in REFERENCES} == REFERENCES
        assert source.look_up("instrument", "LDN-1") is None

    def test_a_failure_is_never_taken_for_unknown(
        self, source: ReferenceSource, break_source: Callable[[], object]
    ) -> None:
        break_source()
        with pytest.raises(ReferenceDataError):
            source.look_up("trader", "LDN-1")


def _case(key: str, **changes: Any) -> Case:
    return Case(key=key, trn=key.upper(), **changes)


class ReportingRepoContract:
    """Needs an empty `repo`."""

    def test_a_case_is_kept_exactly_and_found_by_key_or_trn(self, repo: ReportingRepo) -> None:
        case = _case("a", verdict=Verdict(report=REPORT), reasons=("\0é",), state="reported")
        with repo.work() as state:
            state.cases.put([_case("a"), _case("c"), _case("b")])
            state.cases.put([case])
        with repo.reading() as state:
            assert state.cases.get(["a", "x"]) == {"a": case}
            assert state.cases.of_trns(["A", "X"]) == [case]
            assert [each.key for each in state.cases.page("a", 1)] == ["b"]

    def test_the_queue_is_in_order_of_deadline(self, repo: ReportingRepo) -> None:
        hours = {"a": 3, "b": 1, "c": 2}
        queued = [_case(key, state="queued", owed_since=NOW, due_at=NOW + n * _HOUR) for key, n in hours.items()]
        with repo.work() as state:
            state.cases.put([*queued, _case("d", state="reported")])
            assert [case.key for case in state.cases.in_state("queued", 2)] == ["b", "c"]
            assert state.cases.counts(["queued", "reported", "held"]) == {"queued": 3, "reported": 1}
            assert state.cases.owed() == [("queued", NOW)] * 3

    def test_a_case_waits_only_on_what_it_last_named(self, repo: ReportingRepo) -> None:
        with repo.work() as state:
            state.cases.put([_case("a", waits=("x", "y")), _case("b", waits=("x", "z")), _case("c", waits=("x",))])
            state.cases.put([_case("a")])
            assert sorted(state.cases.waits()) == ["x", "z"]
            assert sorted(case.key for case in state.cases.waiting_on(["x", "z"], 9)) == ["b", "c"]

    def test_a_file_is_due_from_its_time_until_it_is_removed(self, repo: ReportingRepo) -> None:
        first, later = a_file("F2", A=REPORT), replace(a_file("F1", A=None), ask_at=NOW + _HOUR)
        with repo.work() as state:
            state.files.put(later)
            state.files.put(first)
            assert (state.files.due(NOW, 9), state.files.due(NOW + _HOUR, 9)) == (["F2"], ["F2", "F1"])
            state.files.remove("F1")
            assert (state.files.get("F1"), state.files.get("F2")) == (None, first)

    def test_the_gate_and_the_trail_commit_together_or_not_at_all(self, repo: ReportingRepo) -> None:
        entries = [TrailEntry(key="a", number=n, at=NOW, what="Sent.", state="in-doubt", report=REPORT) for n in (1, 2)]
        with repo.work() as state:
            assert state.sending.lock() == SendingState()
            state.sending.put(SendingState(spent={7: 1}))
            state.trail.append(entries)
        with pytest.raises(KeyError), repo.work() as state:  # noqa: PT012
            state.sending.put(SendingState())
            state.trail.append([replace(entries[0], number=3)])
            raise KeyError
        with repo.reading() as state:
            assert (state.sending.get(), state.trail.of("a"), state.trail.of("b")) == (
                SendingState(spent={7: 1}),
                entries,
                [],
            )
