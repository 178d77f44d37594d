import shutil
from datetime import datetime
from decimal import Decimal

import pytest
from pytest_bdd import given, parsers, scenarios, step, then, when

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.treasury.waiting import longest_waits
from dfo_trade_engine.consuming import held_messages
from tests.system.treasury.bos_rig import Bos, Reporter, day, period

scenarios("treasury/entities.feature")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    file = tmp_path_factory.mktemp("entities") / "state.sqlite"
    engine = create_database_engine(f"sqlite:///{file}")
    migrate(engine, ["treasury"])
    engine.dispose()
    return file


@pytest.fixture
def reporter(template, tmp_path):
    engine = create_database_engine(f"sqlite:///{shutil.copy(template, tmp_path)}")
    yield Reporter(tmp_path, engine)
    engine.dispose()


@pytest.fixture
def bos():
    return Bos()


def waiting(reporter):
    with SqlConsumerState(reporter.engine, "treasury-entities.waiting").reading() as state:
        return [(note.key, note.waits_for) for note in state.held.page(0, 10)], state.alerts.all()


@given(parsers.parse("client {client} joins {branch} on day {on:d}"))
def joins(reporter, bos, client, branch, on):
    reporter.write(bos.client(client, branch, on))


@when(parsers.parse("client {client} moves to {branch} on day {on:d}"))
def moves(reporter, bos, client, branch, on):
    reporter.run(bos.client(client, branch, on, "u"))


@when(parsers.parse("a snapshot shows client {client} in {branch} on day {on:d}"))
def is_in_a_snapshot(reporter, bos, client, branch, on):
    reporter.run(bos.client(client, branch, on, "r"))


@when(parsers.parse("history puts {client} in {first} from day {start:d} to day {end:d}, then in {second}"))
def history(reporter, client, first, start, end, second):
    reporter.load(period(client, first, start, end), period(client, second, end))


@step(parsers.parse("{trade} is booked for {client} on day {on:d}"))
def trade_is_booked(reporter, bos, trade, client, on):
    reporter.write(bos.trade(trade, client, on))


@when(parsers.parse("{trade} of forward {forward} is booked on day {on:d}"))
def part_is_booked(reporter, bos, trade, forward, on):
    reporter.write(bos.trade(trade, "Acme", on, forward))


@when(parsers.re("the deal is booked(?P<mirror> as a mirror)?"))
def deal_is_booked(reporter, bos, mirror):
    reporter.run(bos.deal("1", is_mirror=bool(mirror)))


@when(parsers.parse("the deal is saved with the rate {rate}"))
def deal_is_saved(reporter, bos, rate):
    reporter.run(bos.deal("1", "u", rate=Decimal(rate)))


@when("the deal is deleted")
def deal_is_deleted(reporter, bos):
    reporter.run(bos.deal("1", "d"))


@when(parsers.parse("allocation {number:d} gives it {trade} on day {on:d}"))
def allocated(reporter, bos, number, trade, on):
    reporter.run(bos.allocation(number, "1", trade, on))


@when(parsers.parse("allocation {number:d} is removed"))
def removed(reporter, bos, number):
    reporter.run(bos.change("broker_deal_allocation", "d", number))


@when("an allocation arrives with an unreadable time")
def unreadable(reporter, bos):
    change = bos.allocation(1, "1", "spot_deal:1")
    reporter.run(change._replace(value=change.value.replace(b"2024-01-01T", b"New Year ")))


@when("an operator discards the dead letter")
def discards(reporter):
    with SqlConsumerState(reporter.engine, "treasury-entities").work() as state:
        held_messages.discard(state, [each.sequence for each in state.held.page(0, 1, "dead")], reporter.clock())


@when(parsers.parse("{hours:d} hours pass"))
def time_passes(reporter, hours):
    assert not waiting(reporter)[1]
    reporter.clock.advance(hours=hours)
    reporter.run()


@then(parsers.parse('the reports are "{reports}"'))
def reports_are(reporter, reports):
    reporter.run()
    found = [
        "deleted" if each["status"] == "deleted" else "{entity}/{branch}".format(**each) for each in reporter.events
    ]
    assert found == reports.split(", ")
    assert [each["version"] for each in reporter.events] == list(range(1, len(found) + 1))
    assert reporter.view == ({} if found[-1] == "deleted" else {"1": (*found[-1].split("/"), None)})
    assert waiting(reporter) == ([], [])


@then(parsers.parse('the deal waits for "{name}"'))
def waits_for(reporter, name):
    reporter.run()
    assert (reporter.events, reporter.view, waiting(reporter)[0]) == ([], {"1": (None, None, name)}, [("1", name)])


@then(parsers.parse('its one report stands while it waits for "{name}"'))
def report_stands(reporter, name):
    assert (len(reporter.events), reporter.view, waiting(reporter)[0]) == (1, {"1": (None, None, name)}, [("1", name)])
    [wait] = longest_waits(reporter.engine, 9)
    assert (wait.waits_for, wait.example) == (name, "1")


@then(parsers.parse("the last report is dated day {on:d}"))
def is_dated(reporter, on):
    assert datetime.fromisoformat(reporter.events[-1]["changedAt"]) == day(on)


@then("there is an alert")
def is_an_alert(reporter):
    assert [alert.kind for alert in waiting(reporter)[1]] == ["dead-letters"]
