"""What support finds on the failures topic."""

from pytest_bdd import parsers, then

from tests.features.feed.story import LEG, assert_table
from tests.unit.events.schemas import parsed
from tests.unit.feed.world import FAILURES

IN_FAILURE = {
    "ICE leg": "tradeLegId",
    "leg": "id",
    "status": "status",
    "resolution": "resolution",
    "version that consumers hold": "lastPublishedVersion",
    "trade code": "leg.tradeCode",
    "counterparty": "leg.counterparty",
    "portfolio": "leg.bookName",
    "expiry date": "leg.expiryDate",
    "problem": "code",
    "field": "field",
    "value": "value",
}


def _new_problems(story):
    """Return each violation that support has not yet seen, beside the rest of its failure."""
    return [failure | violation for failure in story.new_failures() for violation in failure["violations"]]


@then("support receives:")
@then("support is given this list:")
def support_receives(story, datatable):
    assert_table(datatable, _new_problems(story), IN_FAILURE)


@then("support hears nothing")
def hears_nothing(story):
    support_receives(story, [["ICE leg", "status", "problem"]])


@then(parsers.parse('support is told of the problem "{problem}"'))
def told_of_problem(story, problem):
    support_receives(story, [["status", "problem"], ["open", problem]])


@then(parsers.parse('support is told "{advice}"'))
def told(story, advice):
    [problem] = _new_problems(story)
    assert problem["status"] == "open" and advice in problem["message"], problem


@then("support is told that the copy claims the id of the original")
def told_of_conflict(story):
    told(story, f"already belongs to ICE leg {story.leg('the original')}")
    assert story.open_failures == {story.leg("the copy"): ["leg-id-conflict"]}


@then(parsers.re(f"support is told that {LEG} is (?P<resolution>fixed|deleted)"))
def told_of_resolution(story, leg, resolution):
    support_receives(story, [["ICE leg", "status", "resolution"], [str(story.leg(leg)), "resolved", resolution]])


@then("the failure still dates from when it was first seen")
def first_seen_kept(story):
    first, last = map(parsed, story.values(FAILURES))
    assert last["firstSeen"] == first["firstSeen"] < last["changedAt"]


@then(parsers.re(r"support has (?:no|(?P<count>\d+)) open failures"))
def open_failures(story, count):
    assert len(story.open_failures) == int(count or 0), story.open_failures
