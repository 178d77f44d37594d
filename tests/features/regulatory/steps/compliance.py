"""What compliance does, and what it is shown."""

from pytest_bdd import given, parsers, then, when

from tests.features.tables import assert_rows, one_of
from tests.unit.regulatory.rig import TRADE

DECISIONS = {"resends the report": "resend", "cancels the report": "cancel", "dismisses the review": "dismiss"}
ALERTS = {
    "reports are held": "reports-held",
    "reports are in review": "reports-in-review",
    "the ARM is failing": "arm-failing",
    "the ARM's answer cannot be trusted": "bad-feedback",
}


@when(parsers.re(f"compliance {one_of('decision', DECISIONS)}"))
def decide(rig, decision):
    getattr(rig.operator, DECISIONS[decision])([rig.case().trn])
    rig.run()


@given(parsers.parse('compliance has set the {term} to "{value}"'))
@when(parsers.parse('compliance sets the {term} to "{value}"'))
def correct(rig, term, value):
    rig.operator.correct([TRADE], {term.replace(" ", "_"): value})
    rig.run()


@then("the audit trail says who did it and why")
def is_on_the_trail(rig):
    assert [(entry.by, entry.why) for entry in rig.trail() if entry.by] == [("compliance", "Checked.")]


@then(parsers.re(f"no alert is open|compliance is alerted that {one_of('trouble', ALERTS)}"))
def alerts_are(rig, trouble):
    assert [alert.kind for alert in rig.status().alerts] == ([ALERTS[trouble]] if trouble else [])


@then(parsers.re(r"the status counts (?P<count>\d+) trades? as (?P<state>\w+)"))
def status_counts(rig, count, state):
    assert rig.status().states[state] == int(count)


@then("the status counts these reports:")
def deadlines_are(rig, datatable):
    clocks = rig.status().clocks.items()
    assert_rows(
        datatable, [{"deadline": name, "at risk": str(it.at_risk), "late": str(it.late)} for name, it in clocks]
    )


@then("every trade is accounted for")
def reconciles(rig):
    found = rig.reconcile()
    assert found.unaccounted == ()
    assert sum(found.trades.values()) + sum(found.refused_legs.values()) == len(rig.events)
