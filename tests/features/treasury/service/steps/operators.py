"""What operators do, and what they are shown."""

from pytest_bdd import given, parsers, then, when

from dfo_trade_engine.consuming import held_messages
from tests.features.tables import one_of
from tests.features.treasury.service.story import KINDS, RECORD, UNKNOWN_CLIENT
from tests.system.treasury.pipeline import TOPICS

KIND = one_of("kind", KINDS)
NEEDS = {
    "its own creation": "{record}",
    "the deletion of what depends on it": "the deletion of what refers to {record}",
    "its rate": "rate of {record}",
    "its value date": "valueDate of {record}",
    "that client": f"counterparty:{UNKNOWN_CLIENT}",
}


@given(parsers.re(f"the service owns {KIND}"))
@when(parsers.re(f"an operator switches {KIND} to the service"))
def switch_to_the_service(pipeline, kind):
    pipeline.switch([KINDS[kind]], "service")


@when(parsers.re(f"an operator switches {KIND} back to BOS"))
def switch_to_bos(pipeline, kind):
    pipeline.switch([KINDS[kind]], "bos")


@when(parsers.re(f"an operator tells the service that Quantum already has {RECORD}"))
def seed(story, pipeline, record):
    pipeline.seed(story.name_of(record))


@when("an operator has the row tried again")
def replay(story, pipeline):
    sequences = [each.sequence for each in story.dead_letters()]
    with pipeline.service.repo.work() as state:
        held_messages.request_replay(state, sequences, pipeline.clock())
    assert pipeline.service.replay_due() == 1


@then(parsers.parse('one message is set aside, saying "{words}"'))
def dead_letter(story, words):
    [letter] = story.dead_letters()
    assert words in letter.reason


@then(parsers.re(f"{RECORD} waits for (?P<need>.+)"))
def waits(story, pipeline, record, need):
    name = story.name_of(record)
    awaited = NEEDS[need].format(record=name) if need in NEEDS else story.name_of(need)
    assert [(wait.oldest, wait.waits_for) for wait in pipeline.status().waits] == [(name, awaited)]


@then("nothing waits")
def nothing_waits(pipeline):
    assert not pipeline.status().waits


@then(parsers.re(f"operators are alerted that a change is overdue for want of {RECORD}"))
def overdue(story, pipeline, record):
    with pipeline.service.repo.reading() as state:
        [alert] = state.gate.alerts.all()
    assert f"Needs {story.name_of(record)}" in alert.message
    assert pipeline.status().overdue == 1


@then(parsers.re(f"the status shows who switched {KIND}, why, and how far BOS's reports had been read"))
def switch_is_shown(pipeline, kind):
    [switch] = pipeline.status().switches
    assert (switch.kind, switch.owner) == (KINDS[kind], "service")
    assert (switch.by, switch.why) == ("treasury-ops", "The shadow files match.")
    assert switch.positions[f"{TOPICS.bos_instruments}/0"] > 0
