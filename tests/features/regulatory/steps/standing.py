"""How the trade stands, and why."""

from pytest_bdd import parsers, then

from tests.features.regulatory.codes import REJECTIONS
from tests.features.tables import one_of, rows_of

STATES = {
    "held": "held",
    "in review": "review",
    "in doubt": "in-doubt",
    "pending": "pending",
    "reported": "reported",
    "cancelled": "cancelled",
    "excluded": "excluded",
}
STATE = one_of("state", STATES)
REASONS = REJECTIONS | {
    "spot is out of scope": "spot is out of scope",
    "its underlying is not traded on a venue": "traded on a venue",
    "its execution time is not known": "execution time is not known",
    "its instrument is not known": "no instrument VANILLAOPTION/GBPUSD",
    "its counterparty has no valid LEI": "no valid LEI",
    "its amounts and its rate do not agree": "do not agree",
    "it may be a new transaction": "may be a new transaction",
    "it ended early": "ended early",
    "it was made before the cut-over": "before the cut-over",
    "the whole file was rejected": "The whole file was rejected",
}
"""For each reason, the words that compliance must find among those that it is given."""


@then(parsers.re(f"the trade stands as {STATE}"))
def stands_as(rig, state):
    assert rig.case().state == STATES[state]


@then(parsers.re(f"the trade is {STATE}, because (?P<reason>.+)"))
def stands_for_a_reason(rig, state, reason):
    stands_as(rig, state)
    assert REASONS[reason] in " ".join(rig.case().reasons)


@then(parsers.re(f"the trade is {STATE}, because:"))
def stands_for_reasons(rig, state, datatable):
    for row in rows_of(datatable):
        stands_for_a_reason(rig, state, row["reason"])


@then(parsers.re("the trade is (?P<negation>not )?flagged for clock skew"))
def is_skewed(rig, negation):
    assert rig.case().skewed == bool(rig.status().counters.get("clock-skews")) == (not negation)
