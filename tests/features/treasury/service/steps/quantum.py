"""What Quantum is sent."""

import json

from pytest_bdd import given, parsers, then

from dfo_sandbox.bos import SERIALISED
from tests.features.tables import ACTIONS, CHANGE, assert_rows
from tests.features.treasury.service.story import RECORD, Story

CHANGES = {action: change for change, action in ACTIONS.items()}
PLACES = ("first", "second")


@given("Quantum has a client and a deal set", target_fixture="story")
def beginning(pipeline):
    return Story(pipeline)


@then("Quantum is sent:")
def is_sent(story, datatable):
    def told(instrument):
        source = "BOS" if instrument.source.startswith(SERIALISED) else "the service"
        return {"change": CHANGES[instrument.action], "record": story.words_for(instrument.id), "from": source}

    assert_rows(datatable, map(told, story.sent()))


@then(parsers.re(f"Quantum is sent only {CHANGE} of {RECORD}"))
def is_sent_one(story, change, record):
    is_sent(story, [["change", "record"], [change, record]])


@then("Quantum is sent nothing")
def is_sent_nothing(story):
    assert story.sent() == []


@then("Quantum is sent these totals:")
def is_sent_totals(story, datatable):
    sent = story.sent()
    told = [{**each.fields, "change": CHANGES[each.action], "date": each.fields["businessDate"]} for each in sent]
    assert_rows(datatable, told)
    assert all(each.id.startswith(each.fields["businessDate"]) for each in sent)


@then(parsers.re(rf"what was sent of {RECORD} is traced to the (?P<place>\w+) instrument of row (?P<row>\d+)"))
def is_traced(story, pipeline, record, place, row):
    message, source = json.loads(pipeline.output()[-1]), f"{SERIALISED}:{row}:{PLACES.index(place)}"
    assert (message["id"], message["idempotencyKey"], message["__META_Source"]) == (story.id_of(record), source, source)
    assert [step.source for step in pipeline.trace(story.name_of(record)).sent] == [source]


@then(parsers.re("the settlement is marked as an (?P<kind>FX|NDF) settlement"))
def has_subtype(story, kind):
    assert story.sent()[-1].subtype == f"{kind.lower()}Settlement"


@then("no cut-over applies to those changes")
def no_cut_over_applies(story):
    assert {each.is_exclusive for each in story.sent()} == {True}


@then("Quantum is told that on exercise:")
def sides(story, datatable):
    fields = story.sent()[-1].fields
    told = [
        {"Ebury": f"{side}s", "currency": fields[f"{side}Currency"], "amount": fields[f"{side}Amount"]}
        for side in ("buy", "sell")
    ]
    assert_rows(datatable, told)


@then("Quantum is last sent the hedge with its first rate")
def hedge_is_as_at_first(story):
    rates = [each.fields["rate"] for each in story.sent() if each.record == story.name_of("the hedge")]
    assert len(rates) == 2 and rates[0] != rates[1] == str(story.first_hedge_rate)
