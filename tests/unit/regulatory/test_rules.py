from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from attrs import evolve

from dfo_sandbox.arm import FIRM_LEI
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.trade_update import Execution, Money, Payment, Rate
from dfo_trade_engine.regulatory.domain.deadlines import Deadlines
from dfo_trade_engine.regulatory.domain.feedback import Advice, FeedbackError, Outcome, outcomes
from dfo_trade_engine.regulatory.domain.identifiers import is_trn, trn_of
from dfo_trade_engine.regulatory.going_live import go_live, require_live
from dfo_trade_engine.regulatory.settings import RegulatorySettings
from dfo_trade_engine.testing.contracts.regulatory import FIRM, REPORT, a_file
from dfo_trade_engine.testing.regulatory import InMemoryReference
from dfo_trade_engine.testing.trades import a_forward, an_option
from tests.unit.regulatory.rig import CLIENT, START, TRADE, TRADER, TRADES, Rig, invented


def test_a_trades_trn_is_the_same_in_every_release():
    """Otherwise a correction after an upgrade would miss the live report, and the trade would be reported twice."""
    trn = trn_of("ICE", TRADE)
    assert is_trn(trn) and trn == "5XFAONV1S0IIXWSDU23D9E6WO5F2L3W0RZ36Z3AIISFJZZSYWM"


def test_trades_of_different_sources_never_share_a_trn():
    assert len({trn_of("A|1:B", "C"), trn_of("A", "B|1:C"), trn_of("B", "C"), trn_of("A", "C")}) == 4


@pytest.mark.parametrize(
    ("executed", "legal"),
    [
        ("2025-03-04T10:00Z", "2025-03-06T00:00Z"),
        ("2025-03-28T10:00Z", "2025-03-31T23:00Z"),  # A Friday, and then the clocks go forward.
        ("2025-06-02T23:30Z", "2025-06-04T23:00Z"),  # Already Tuesday in London.
        ("2025-12-24T10:00Z", "2025-12-30T00:00Z"),
    ],
)
def test_the_legal_deadline_is_the_close_of_the_next_working_day(executed, legal):
    settings = RegulatorySettings(lei=FIRM_LEI, country="GB", holidays=("2025-12-25", "2025-12-26"))
    assert Deadlines(settings).legal(datetime.fromisoformat(executed)) == datetime.fromisoformat(legal)


@pytest.mark.parametrize(
    "wrong", [{"lei": FIRM_LEI[:-2] + "00"}, {"timezone": "London"}, {"holidays": ("25/12",)}, {"batch_size": 0}]
)
def test_a_bad_setting_is_named(wrong):
    with pytest.raises(SettingsError, match=f"DFO_REGULATORY_{next(iter(wrong)).upper()} must"):
        RegulatorySettings(**{"lei": FIRM_LEI, "country": "GB", **wrong})


def test_a_forward_quoted_the_other_way_keeps_its_base_and_its_rate():
    rig = Rig()
    product = a_forward(
        exchanged_currency1=Payment(payer="counterparty", receiver="ebury", currency="JPY", amount=Decimal(15_000)),
        exchanged_currency2=Payment(payer="ebury", receiver="counterparty", currency="USD", amount=Decimal(100)),
        exchange_rate=Rate(currency1="JPY", currency2="USD", quote_basis="Currency1PerCurrency2", rate=Decimal(150)),
    )
    rig.book(product=product)
    report = rig.case().verdict.report
    assert (report.firm_buys, report.quantity, report.price) == (True, (100, "USD"), (150, "JPY"))


@pytest.mark.parametrize("amount", ["1.123456", "1E+18", "0", "-1", "1E+99"])
def test_a_quantity_that_the_schema_cannot_hold_is_held_and_never_rounded(amount):
    rig = Rig()
    rig.book(product=an_option(call_currency_amount=Money(currency="GBP", amount=Decimal(amount))))
    assert rig.case().state == "held" and "The quantity" in rig.case().reasons[0]


@pytest.mark.parametrize("year", [1, 9999])
def test_an_absurd_time_is_held_and_stops_no_clock(year):
    rig = Rig()
    rig.book(execution=Execution(time=datetime(year, 12, 31, tzinfo=UTC), trader=TRADER[1]))
    rig.clock.advance(hours=1)
    assert (rig.case().state, rig.status().clocks["internal"].late) == ("held", 1)


def test_stale_reference_data_serves_up_to_its_limit_and_then_holds():
    rig = Rig()
    rig.book("A")
    rig.reference.down = True
    rig.clock.advance(minutes=59)
    rig.book("B")
    rig.clock.advance(minutes=2)
    rig.book("C")
    assert [rig.case(key).state for key in "BC"] == ["queued", "held"]
    assert "cannot be reached" in " ".join(rig.case("C").reasons)
    rig.reference.down = False
    rig.run()
    assert rig.case("C").state == "reported"


def test_a_fallback_answers_for_a_source_that_fails_and_never_overrules_it():
    rig, other = Rig(), invented(("counterparty", "other"))
    rig.cache.sources = [rig.reference, InMemoryReference({CLIENT: other})]
    for need in (CLIENT, TRADER):
        rig.cache.want(need, rig.clock())
    assert rig.cache.peek(CLIENT, rig.clock()) == invented(CLIENT)
    rig.reference.down, now = True, rig.clock.advance(minutes=1)
    for need in (CLIENT, TRADER):
        rig.cache.want(need, now)
    assert (rig.cache.peek(CLIENT, now), rig.cache.peek(TRADER, now)) == (other, invented(TRADER))


def test_one_slow_look_up_delays_no_other_trade():
    rig, jobs, slow = Rig(), [], {"execution": Execution(time=START, trader="NEW")}
    rig.book("warm")
    rig.cache.spawn = jobs.append
    rig.publish(rig.a_trade("A", **slow), rig.a_trade("B", **slow), rig.a_trade("C"))
    rig.turn()
    assert [rig.case(key).state for key in "ABC"] == ["enriching", "enriching", "reported"]
    [look_up] = jobs
    look_up()
    rig.turn()
    assert [rig.case(key).state for key in "AB"] == ["reported", "reported"]


def test_a_renewal_stuck_in_its_queue_holds_back_no_trade():
    rig = Rig()
    rig.cache.spawn_refresh = lambda job: None
    for key in "ABC":
        rig.book(key)
        rig.clock.advance(minutes=31)
    assert [rig.case(key).state for key in "ABC"] == ["queued"] * 3


def test_a_report_that_is_already_late_gives_way_to_one_that_need_not_be():
    rig = Rig(reports_per_minute=1)
    for key, minutes in {"late": 16, "new": 0, "near": 14, "soon late": 14.9}.items():
        rig.book(key, execution=Execution(time=START - timedelta(minutes=minutes), trader=TRADER[1]))
    rig.clock.advance(seconds=30)
    rig.run(300)
    assert [message.key for message in rig.sent][:2] == ["near", "new"]
    assert rig.status().counters["sent-late-internal"] == 2


def test_a_limit_set_too_high_is_lowered_by_throttling_and_later_recovers():
    rig = Rig(reports_per_minute=400)
    rig.arm.reports_per_minute = 30
    rig.publish(*(rig.a_trade(f"T{number}") for number in range(150)))
    rig.run(900, step=5)
    assert len(rig.sent) == len(rig.arm.live) == 150
    assert rig.status().counters["throttles"] < 12
    rig.clock.advance(minutes=20)
    assert rig.status().reports_per_minute == 400


def test_a_crash_after_sending_still_counts_against_the_limit():
    rig = Rig(reports_per_minute=1)
    rig.arm.drops_replies = True
    rig.publish(rig.a_trade("A"), rig.a_trade("B"))
    rig.turn()
    rig.restart()
    rig.run(60, step=1)
    assert len(rig.sent) == 1


@pytest.mark.parametrize(
    "spoilt",
    [
        {"file_id": "other"},
        {"total": 3},
        {"counts": {"ACPT": 2}},
        {"counts": None, "total": None},
        {"records": []},
        {"records": [(f"{FIRM}Z", Outcome("RJCT"))]},
        {"records": [(f"{FIRM}A", Outcome("RJCT"))] * 2},
        {"status": "ACPT"},
    ],
    ids=str,
)
def test_acceptance_is_inferred_only_from_advice_that_adds_up(spoilt):
    file, records = a_file("F", A=REPORT, B=REPORT), [(f"{FIRM}A", Outcome("RJCT"))]
    advice = Advice(file_id="F", status="PART", total=2, counts={"ACPT": 1, "RJCT": 1}, records=records)
    assert [outcome.status for outcome in outcomes(advice, file)] == ["RJCT", "ACPT"]
    with pytest.raises(FeedbackError):
        outcomes(evolve(advice, **spoilt), file)


def test_an_action_that_fails_for_one_case_is_done_for_none():
    rig = Rig()
    rig.book("held", execution=Execution())
    rig.book("fine")
    with pytest.raises(SettingsError, match="fine is queued"):
        rig.operator.dismiss(["held", "fine"])
    with pytest.raises(SettingsError, match="isin must be"):
        rig.operator.correct(["held"], {"isin": "EZTESTFWD002"})
    assert (rig.case("held").state, len(rig.trail("held"))) == ("held", 1)


def test_an_import_may_come_before_its_trade_and_may_not_contradict_what_was_sent():
    rig = Rig(live=False)
    go_live(rig.operator, START, "arm", {"old": "OLD1"})
    rig.book("old", execution=Execution())
    rig.book("new")
    rig.run()
    assert ([message.key for message in rig.sent], rig.case("old").state) == (["new"], "reported")
    for reported, complaint in (({"new": "OLD2"}, "already reported"), ({"third": "OLD1"}, "belongs to old")):
        with pytest.raises(SettingsError, match=complaint):
            go_live(rig.operator, START, "arm", reported)
    with pytest.raises(SettingsError, match="reports to arm, not trial"):
        require_live(rig.context, "trial")


def test_the_reconciliation_names_a_trade_whose_last_version_was_never_taken_in():
    rig = Rig()
    rig.book()
    rig.topics[TRADES].append((b"", rig.topics[TRADES][0][1].replace(b'"version":1', b'"version":2')))
    assert rig.reconcile().unaccounted == (TRADE,)
