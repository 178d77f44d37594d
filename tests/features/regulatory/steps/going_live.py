"""The change from the old system to this one."""

from datetime import timedelta

from pytest_bdd import given, parsers, then, when

from dfo_sandbox.arm import FIRM_LEI
from dfo_trade_engine.regulatory.going_live import go_live
from dfo_trade_engine.testing.contracts.regulatory import REPORT
from tests.features.tables import one_of
from tests.unit.regulatory.rig import START, TRADE, Rig

OLD_TRN = "OLD1"
IMPORTS = {"its old TRN": {TRADE: OLD_TRN}, "a wrong TRN": {TRADE: "OLD2"}}


@given("reporting is in shadow", target_fixture="rig")
def in_shadow():
    return Rig(live=False)


@given("the old system reported the trade")
def reported_before(rig):
    rig.arm.live[FIRM_LEI + OLD_TRN] = REPORT


@when(
    parsers.re(
        "reporting goes live, with a cut-over (?P<side>before|after) the trade"
        f"(?:, and {one_of('imported', IMPORTS)} is imported)?"
    )
)
def goes_live(rig, side, imported):
    go_live(rig.operator, START + timedelta(seconds=1 if side == "after" else -1), "arm", IMPORTS.get(imported, {}))
    rig.run()


@then("the only live report is the corrected one, under the old TRN")
def is_under_the_old_trn(rig):
    assert rig.arm.live == {FIRM_LEI + OLD_TRN: rig.case().verdict.report}
