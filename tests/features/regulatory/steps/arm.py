"""How the ARM behaves."""

from types import SimpleNamespace

from attrs import evolve
from pytest_bdd import given, parsers, when

from dfo_sandbox.arm import FIRM_LEI
from dfo_trade_engine.regulatory.domain.feedback import Advice
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.regulatory.ports import ArmError
from dfo_trade_engine.testing.contracts.regulatory import REPORT
from tests.features.regulatory.codes import INSTRUMENT_PENDING, REJECTIONS
from tests.unit.regulatory.rig import CLIENT, TRADE, invented


def _intercept(rig, *, submit, advice_on=None):
    """Stand between the sender and the ARM, until the rig restarts."""
    rig.sender = evolve(rig.sender, arm=SimpleNamespace(submit=submit, advice_on=advice_on or rig.arm.advice_on))


def _answer_the_first_file(rig, status):
    first = [status]
    _intercept(rig, submit=lambda file: Advice(file_id=file.id, status=first.pop()) if first else rig.arm.submit(file))


@given(parsers.parse("the ARM rejects reports because {fault}"))
def rejects(rig, fault):
    rig.arm.codes[invented(CLIENT).id] = REJECTIONS[fault]


@given("the ARM leaves reports pending until the regulator lists the instrument")
def leaves_pending(rig):
    rig.arm.codes[invented(CLIENT).id] = INSTRUMENT_PENDING


@given("the ARM rejects the first file as a whole, giving no reason")
def rejects_the_file(rig):
    _answer_the_first_file(rig, "RJCT")


@given("the ARM finds the first file corrupt")
def finds_the_file_corrupt(rig):
    _answer_the_first_file(rig, "CRPT")


@given("the ARM is down")
def is_down(rig):
    rig.arm.down = True


@given("the ARM's replies are lost on the way")
def drops_replies(rig):
    rig.arm.drops_replies = True


@given("the ARM accepts the first file, but its reply is lost and it denies having had the file")
def forgets_the_file(rig):
    def submit(file):
        advice = rig.arm.submit(file)
        if len(rig.arm.receipts) == 1:
            raise ArmError("No reply.")
        return advice

    rig.arm.knows_repeated_files = False
    _intercept(rig, submit=submit, advice_on=lambda _: None)


@given("the ARM already holds a report that we know nothing of under the trade's TRN")
def holds_a_report(rig):
    rig.arm.live[FIRM_LEI + trn_of("ICE", TRADE)] = REPORT


@given("the totals in the ARM's answers do not match the file")
def miscounts(rig):
    def spoilt(call):
        return lambda argument: evolve(call(argument), counts={"RJCT": 1})

    _intercept(rig, submit=spoilt(rig.arm.submit), advice_on=spoilt(rig.arm.advice_on))


@when("the ARM comes back")
@when("the ARM's answers add up again")
@when("the regulator lists the instrument")
def recovers(rig):
    rig.arm.down, rig.arm.codes = False, {}
    rig.restart()
    rig.run(300)
