import json
from datetime import date, timedelta
from decimal import Decimal

import pytest
from attrs import Factory, define, evolve
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_sandbox.bos import SERIALISED
from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.events.trade_update import Counterparty, Gap
from dfo_trade_engine.testing.trades import a_trade_update, an_option
from tests.system.treasury.pipeline import START, TOPICS, Pipeline, open_pipeline

scenarios(*(f"treasury/service_{name}.feature" for name in ("instruments", "owners", "sums", "ice")))

OPTION = "EBFX60418337001"
DAY = date(2024, 3, 4)
MALFORMED = {
    "a row of an unknown type": ("swaption", []),
    "a row that holds no list": ("fxDeal", {"action": "create"}),
    "an instrument with no id": ("fxDeal", [{"action": "create"}]),
    "a nested instrument": ("fxDeal", [{"action": "create", "id": "N", "legs": [1]}]),
}
VARIANTS = {
    "": {},
    " as deleted": {"status": "deleted"},
    " as replaced": {"status": "replaced", "replaced_by": "EBFX60418337002"},
    " from before the start": dict.fromkeys(("creation_time", "last_update_time"), START - timedelta(1)),
    " that matured before the start": {
        "product": an_option(value_date=START.date() - timedelta(1)),
        "last_update_time": START - timedelta(1),
    },
    " from BOS": {"source": "BOS"},
    " for a stranger": {"counterparty": Counterparty(role="client", id="EBPCLI99999")},
    " with no value date": {
        "product": an_option(value_date=None),
        "incomplete": (Gap(term="valueDate", reason="missing", message="No value date."),),
    },
}


@define
class Story:
    pipeline: Pipeline
    client: str
    deal_set: str
    earlier: int
    ids: dict = Factory(lambda: {"option": OPTION, "package": OPTION[:12]})

    def sent(self):
        return self.pipeline.instruments()[self.earlier :]

    def told(self, instrument):
        name = next((name for name, id_ in self.ids.items() if id_ == instrument.id), instrument.id)
        side = " from BOS" if instrument.source.startswith(SERIALISED) else " from the service"
        return f"{instrument.action} {name}{side if name in ('spot', 'hedge') else ''}"

    def add_row(self, number, type_, contents):
        bos = self.pipeline.bos
        row = {"instrument_type": type_, "instruments": json.dumps(contents), "read_at": bos.clock()}
        bos.insert(SERIALISED, id=str(number), **row)
        self.pipeline.catch_up()

    def dead_letters(self):
        with self.pipeline.service.repo.reading() as state:
            return state.held.page(0, 10, "dead")


@pytest.fixture
def pipeline(tmp_path_factory):
    with open_pipeline(tmp_path_factory) as opened:
        yield opened


@given("Quantum has a client and a deal set", target_fixture="story")
def beginning(pipeline):
    client, deal_set = pipeline.bos.add_client(), pipeline.bos.add_deal_set()
    pipeline.bos.serialise()
    pipeline.catch_up()
    return Story(pipeline, client, deal_set, len(pipeline.output()))


@when(parsers.parse('row {number:d} says "{phrases}"'))
def row_says(story, number, phrases):
    contents = []
    for action, id_, *on in map(str.split, phrases.split(", ")):
        contents.append({"action": action, "id": id_, "dealSet": story.deal_set, "deal": on[-1] if on else None})
    story.add_row(number, "fxDeal", contents)


@when(parsers.re(f"(?P<message>{'|'.join(MALFORMED)}) arrives"))
def malformed_row(story, message):
    story.add_row(1, *MALFORMED[message])


@when("a message that is no JSON arrives")
def no_json(pipeline):
    pipeline.publish(TOPICS.bos_instruments, "1", b"\xff")


@when("every message comes again")
def repeat(pipeline):
    for message in list(pipeline.past):
        pipeline.publish(*message)
    pipeline.catch_up()


@when("an operator replays the dead letters")
def replay(story, pipeline):
    sequences = [each.sequence for each in story.dead_letters()]
    with pipeline.service.repo.work() as state:
        held_messages.request_replay(state, sequences, pipeline.clock())
    assert pipeline.service.replay_due() == 1


@when(parsers.parse("an operator seeds {name}"))
def seed(pipeline, name):
    pipeline.seed(f"fxDeal:{name}")


@when(parsers.parse("{hours:d} hours pass"))
def time_passes(pipeline, hours):
    pipeline.stream()
    pipeline.clock.advance(hours=hours)
    pipeline.catch_up()


@when(parsers.re('(?P<owner>the service|BOS) is given "(?P<kind>.+)"'))
def switch(pipeline, owner, kind):
    pipeline.switch([kind], owner.removeprefix("the ").lower())


@when(parsers.re("a spot is booked(?P<blank>| with no rate)"))
def book(story, pipeline, blank):
    story.ids["spot"] = pipeline.bos.book("spot_deal", story.client, story.deal_set, **{"rate": None} if blank else {})
    pipeline.stream()


@when("a spot from before the start is in a snapshot")
def snapshot(story, pipeline):
    story.ids["spot"] = pipeline.bos.book("spot_deal", story.client, story.deal_set, created_at=START - timedelta(1))
    pipeline.bos.snapshot()


@when(parsers.re("the spot is (?P<how>amended|cancelled)"))
def amend(story, pipeline, how):
    pipeline.bos.amend(story.ids["spot"], **{"rate": Decimal("1.27")} if how == "amended" else {"status": "cancelled"})
    pipeline.stream()


@when("the spot is hedged")
def hedge(story, pipeline):
    story.ids["hedge"] = pipeline.bos.hedge(story.deal_set)
    pipeline.bos.allocate(story.ids["hedge"], story.ids["spot"])


@when("the hedge is amended")
def amend_hedge(story, pipeline):
    pipeline.stream()
    pipeline.bos.amend(story.ids["hedge"], rate=Decimal("1.27"))
    pipeline.stream()


@when("the amendment is undone")
def undo(story, pipeline):
    pipeline.bos.amend(story.ids["spot"], rate=Decimal("1.2650"))


@when("a broker deal is entered with a trade date before the start")
def back_dated(story, pipeline):
    story.ids["hedge"] = pipeline.bos.hedge(story.deal_set)
    pipeline.bos.amend(story.ids["hedge"], trade_date=START.date() - timedelta(7))


@when(parsers.parse("a forward is booked with a row in {table}"))
def settle(story, pipeline, table):
    forward = story.ids["forward"] = pipeline.bos.book("forward_deal", story.client, story.deal_set)
    forward_id = pipeline.bos.row(forward)["id"]
    story.ids["settlement"] = pipeline.bos.book(table, story.client, story.deal_set, forward_id=forward_id)


@when("the change events are read one at a time")
def read_slowly(pipeline):
    while queues := pipeline.unread():
        pipeline.deliver(queues[:1], 1)


@when("the change events are read")
def read_changes(pipeline):
    pipeline.catch_up(lambda topic: topic != TOPICS.bos_instruments)


@when("BOS's rows are read")
def read_rows(pipeline):
    pipeline.bos.serialise()
    pipeline.catch_up(lambda topic: topic == TOPICS.bos_instruments)


@when(parsers.parse('fees of "{amounts}" are booked'))
def fees(story, pipeline, amounts):
    for amount in amounts.split(", "):
        story.ids["fee"] = pipeline.bos.add_flow(story.ids["spot"], amount, "fee", value_date=DAY)
    pipeline.catch_up()


@when(parsers.parse('the last fee is corrected to "{amount}"'))
def correct_fee(story, pipeline, amount):
    pipeline.bos.amend(story.ids["fee"], amount=Decimal(amount))
    pipeline.catch_up()


@when("the last fee is moved to the next day")
def move_fee(story, pipeline):
    pipeline.bos.amend(story.ids["fee"], value_date=DAY + timedelta(1))
    pipeline.catch_up()


@when(parsers.re(r"version (?P<version>\d) of an option arrives(?P<variant>.*)"))
def option_arrives(story, pipeline, version, variant):
    usual = {"counterparty": Counterparty(role="client", id=story.client), "trade_date": DAY - timedelta(int(version))}
    pipeline.publish_event(TOPICS.trade_updates, a_trade_update(OPTION, int(version), **usual | VARIANTS[variant]))
    pipeline.catch_up()


@when("the service is told to send ICE's history")
def send_history(pipeline):
    pipeline.configure(send_ice_history=True)


@when(parsers.parse("aggregates are by the {period}"))
def set_period(pipeline, period):
    pipeline.configure(aggregate_period=period)


@when("the option's leg fails in ICE", target_fixture="failure")
def leg_fails(pipeline):
    failure = IceTradeFailure(
        trade_leg_id=60418337001,
        version=1,
        idempotency_key="60418337001:1",
        status="open",
        resolution=None,
        violations=(Violation(code="amount-invalid", field="instrument.notional", value="1,5", message="Retype it."),),
        first_seen=START,
        changed_at=START,
        id=OPTION,
        last_published_version=None,
        leg=LegReference(),
    )
    pipeline.publish_event(TOPICS.ice_trade_failures, failure)
    pipeline.catch_up()
    return failure


@when("the failure is resolved")
def resolve(pipeline, failure):
    pipeline.publish_event(TOPICS.ice_trade_failures, evolve(failure, version=2, status="resolved", resolution="fixed"))
    pipeline.catch_up()


@then(parsers.re('Quantum is sent (nothing|"(?P<phrases>.+)")'))
def is_sent(story, phrases):
    assert ", ".join(map(story.told, story.sent())) == (phrases or "")


@then(parsers.parse('the sums sent are "{phrases}"'))
def sums_sent(story, phrases):
    told = ["{0} {businessDate} {currency} +{credits} -{debits}".format(it.action, **it.fields) for it in story.sent()]
    assert ", ".join(told) == phrases
    assert all(each.id.startswith(each.fields["businessDate"]) for each in story.sent())


@then(parsers.parse("the key and the source of {name} name row {row:d} and index {index:d}"))
def key_and_source(story, pipeline, name, row, index):
    message, expected = json.loads(pipeline.output()[-1]), f"{SERIALISED}:{row}:{index}"
    assert (message["id"], message["idempotencyKey"], message["__META_Source"]) == (name, expected, expected)
    assert [step.source for step in pipeline.trace(f"fxDeal:{name}").sent] == [expected]


@then(parsers.parse('one dead letter says "{words}"'))
def dead_letter(story, words):
    [letter] = story.dead_letters()
    assert words in letter.reason


@then(parsers.re(r'(?P<name>\w+) waits for "(?P<need>.+)"'))
def waits(story, pipeline, name, need):
    [wait] = pipeline.status().waits
    assert (wait.oldest, wait.waits_for) == (f"fxDeal:{story.ids.get(name, name)}", need)


@then(parsers.parse('the {name} waits for its "{term}"'))
def waits_for_term(story, pipeline, name, term):
    waits(story, pipeline, name, f"{term} of fxDeal:{story.ids[name]}")


@then(parsers.parse("the last has the subtype {subtype}"))
def has_subtype(story, subtype):
    assert story.sent()[-1].subtype == subtype


@then("no cut-over applies to them")
def cut_over_applies(story):
    assert {each.is_exclusive for each in story.sent()} == {True}


@then("nothing waits")
def nothing_waits(pipeline):
    assert not pipeline.status().waits


@then(parsers.parse('an alert says "{words}"'))
def alert_says(pipeline, words):
    with pipeline.service.repo.reading() as state:
        [alert] = state.gate.alerts.all()
    assert words in alert.message and pipeline.status().overdue == 1


@then(parsers.parse('the status shows who switched "{kind}", why and where'))
def switch_is_shown(pipeline, kind):
    [switch] = pipeline.status().switches
    assert (switch.kind, switch.owner, switch.by, switch.why) == (
        kind,
        "service",
        "treasury-ops",
        "The shadow files match.",
    )
    assert switch.positions[f"{TOPICS.bos_instruments}/0"] > 0


@then(parsers.parse('on exercise Ebury buys "{bought}" and sells "{sold}"'))
def sides(story, bought, sold):
    fields = story.sent()[-1].fields
    assert [f"{fields[f'{side}Currency']} {fields[f'{side}Amount']}" for side in ("buy", "sell")] == [bought, sold]


@then(parsers.parse('the status and the trace show the option as held by "{code}"'))
def held_by_failure(pipeline, code):
    [held] = pipeline.status().held_trades
    assert (held.id, held.codes) == (OPTION, (code,))
    assert pipeline.trace(f"fxDeal:{OPTION}").held_trades == [held]


@then("the status shows no held trade")
def no_held_trade(pipeline):
    assert (pipeline.status().ice_failures, pipeline.status().held_trades) == (0, [])
