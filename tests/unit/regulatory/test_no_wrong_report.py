"""Ways in which a report could be misstated, or left standing, with nobody told."""

from decimal import Decimal

import pytest
from attrs import evolve

from dfo_trade_engine.events.trade_update import Execution, Gap, Money, Settlement
from dfo_trade_engine.regulatory.domain.feedback import Advice
from dfo_trade_engine.regulatory.going_live import go_live
from dfo_trade_engine.regulatory.reference import Reference
from dfo_trade_engine.testing.trades import a_forward, an_option
from tests.unit.regulatory.rig import CLIENT, START, TRADE, TRADER, Rig, invented


def an_option_on(amount):
    money = Money(currency="GBP", amount=Decimal(amount))
    return an_option(notional=money, call_currency_amount=money)


def test_a_capacity_that_cannot_be_read_is_not_replaced_by_the_traders_usual_one():
    rig, gap = Rig(), Gap(term="capacity", reason="invalid", message="The capacity is 'agent'.")
    rig.book(incomplete=(gap,))
    rig.run()
    assert (rig.case().state, rig.sent) == ("held", []) and gap.message in rig.case().reasons
    rig.operator.correct([TRADE], {"capacity": "AOTC"})
    rig.run()
    assert [report.capacity for report in rig.arm.live.values()] == ["AOTC"]


def test_a_notional_that_changes_before_the_first_report_goes_to_review_too():
    rig = Rig()
    rig.book(product=an_option_on(1_000))
    rig.amend(product=an_option_on(2_000))
    rig.run()
    assert (rig.case().state, rig.sent) == ("review", [])
    rig.operator.resend([TRADE])
    rig.run()
    assert [report.quantity for report in rig.arm.live.values()] == [(2_000, "GBP")]


def test_a_notional_that_was_nothing_may_be_filled_in_without_review():
    rig = Rig()
    rig.book(product=an_option_on(0))
    rig.amend(product=an_option_on(2_000))
    rig.run()
    assert rig.case().state == "reported"


def test_forwards_that_settle_in_different_currencies_are_different_instruments():
    rig = Rig()
    for currency in ("GBP", "USD"):
        rig.book(currency, product=a_forward(type="ndf", settlement=Settlement(type="cash", currency=currency)))
    rig.run()
    assert len({report.isin for report in rig.arm.live.values()}) == 2


@pytest.mark.parametrize("in_shadow", [invented(("counterparty", "wrong")), Reference(scope="commercial-payments")])
def test_what_was_seen_in_shadow_is_reported_with_the_reference_data_of_going_live(in_shadow):
    rig = Rig(live=False)
    rig.reference.references[CLIENT] = in_shadow
    rig.book(product=a_forward())
    del rig.reference.references[CLIENT]
    go_live(rig.operator, START, "arm", {})
    rig.restart()
    rig.run()
    assert [report.counterparty for report in rig.arm.live.values()] == [invented(CLIENT).id]


class LateArm:
    """The first copy of a file lands just before the second, which is then refused as a whole."""

    def __init__(self, arm):
        self._arm, self._copies = arm, 0
        self.advice_on = arm.advice_on

    def submit(self, file):
        self._copies += 1
        self._arm.down = self._copies == 1
        try:
            advice = self._arm.submit(file)
        finally:
            self._arm.down = False
        return Advice(file_id=file.id, status="RJCT") if self._copies == 2 else advice


def test_the_refusal_of_a_repeated_file_does_not_show_that_its_first_copy_failed():
    rig = Rig()
    rig.sender = evolve(rig.sender, arm=LateArm(rig.arm))
    rig.book()
    rig.run()
    rig.amend(status="deleted")
    rig.run()
    assert (rig.case().state, len(rig.arm.live)) == ("review", 1)
    rig.operator.cancel([TRADE])
    rig.run()
    assert (rig.case().state, rig.arm.live) == ("cancelled", {})


def test_importing_what_the_arm_holds_after_a_restore_cancels_a_trade_deleted_meanwhile():
    rig = Rig()
    backup = rig.repo.backup()
    rig.book(execution=Execution(time=START, trader=TRADER[1]))
    rig.run()
    rig.amend(status="deleted")
    held_by_arm = {TRADE: rig.case().trn}
    rig.repo.restore(backup)
    rig.restart()
    rig.replay()
    go_live(rig.operator, rig.status().cut_over, "arm", held_by_arm)
    rig.run()
    assert (rig.case().state, rig.arm.live) == ("cancelled", {})


def test_an_import_whose_content_was_never_seen_is_not_said_to_have_a_new_notional():
    rig = Rig()
    go_live(rig.operator, rig.status().cut_over, "arm", {TRADE: "OLD1"})
    rig.book()
    assert rig.case().state == "review" and "was imported" in rig.case().reasons[0]
