import shutil
from datetime import datetime
from decimal import Decimal

import pytest
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.treasury.waiting import longest_waits
from dfo_trade_engine.consuming import held_messages
from tests.features.tables import assert_rows, rows_of
from tests.system.treasury.bos_rig import Bos, Reporter, day, period

scenarios("treasury/broker_deal_entities.feature")

DEAL = "1"
WAITING = "treasury-entities.waiting"
NAMES = {
    "spot deal": "spot_deal",
    "forward": "forward_deal",
    "drawdown": "drawdown",
    "FX settlement": "fx_settlement",
    "NDF settlement": "ndf_settlement",
    "the client": "client",
    "the history of": "history",
}
OTHER_NEEDS = {"its own booking": f"broker_deal:{DEAL}", "the unreadable allocation": "dead-letter"}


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


def name_of(words):
    """Turn "spot deal 9" into "spot_deal:9"."""
    kind, _, id_ = words.rpartition(" ")
    return OTHER_NEEDS.get(words) or f"{NAMES[kind]}:{id_}"


def waits(reporter):
    with SqlConsumerState(reporter.engine, WAITING).reading() as state:
        return [(note.key, note.waits_for) for note in state.held.page(0, 10)]


def alerts(reporter):
    with SqlConsumerState(reporter.engine, WAITING).reading() as state:
        return [alert.kind for alert in state.alerts.all()]


def assert_seen_waiting(reporter, name):
    assert (reporter.view, waits(reporter)) == ({DEAL: (None, None, name)}, [(DEAL, name)])


@given(parsers.parse("the client {client} joined the branch {branch} on day {on:d}"))
def joined(reporter, bos, client, branch, on):
    reporter.write(bos.client(client, branch, on))


@when(parsers.parse("BOS says that {client} moved to the branch {branch} on day {on:d}"))
def moved(reporter, bos, client, branch, on):
    reporter.run(bos.client(client, branch, on, "u"))


@when(parsers.parse("a snapshot of BOS shows {client} in the branch {branch} on day {on:d}"))
def is_in_a_snapshot(reporter, bos, client, branch, on):
    reporter.run(bos.client(client, branch, on, "r"))


@when(parsers.parse("an operator imports this history of {client}:"))
def import_history(reporter, client, datatable):
    def read(row):
        return period(client, row["branch"], int(row["from day"]), int(row["until day"]) if row["until day"] else None)

    reporter.load(*map(read, rows_of(datatable)))


@given(parsers.parse("{trade} was booked for {client} on day {on:d}"))
@when(parsers.parse("BOS says that {trade} was booked for {client} on day {on:d}"))
def trade_was_booked(reporter, bos, trade, client, on):
    reporter.write(bos.trade(name_of(trade), client, on))


@when(parsers.parse("{trade} of forward {forward} is booked on day {on:d}"))
def part_is_booked(reporter, bos, trade, forward, on):
    reporter.write(bos.trade(name_of(trade), "Acme", on, forward))


@when(parsers.re("the broker deal is booked(?P<mirror> as a mirror deal)?"))
def deal_is_booked(reporter, bos, mirror):
    reporter.run(bos.deal(DEAL, is_mirror=bool(mirror)))


@when("the broker deal is saved with no change")
def deal_is_saved(reporter, bos):
    reporter.run(bos.deal(DEAL, "u"))


@when(parsers.parse("the rate of the broker deal is changed to {rate}"))
def rate_is_changed(reporter, bos, rate):
    reporter.run(bos.deal(DEAL, "u", rate=Decimal(rate)))


@when("the broker deal is deleted")
def deal_is_deleted(reporter, bos):
    reporter.run(bos.deal(DEAL, "d"))


@when(parsers.parse("allocation {number:d} links the broker deal to {trade} on day {on:d}"))
def allocated(reporter, bos, number, trade, on):
    reporter.run(bos.allocation(number, DEAL, name_of(trade), on))


@when(parsers.parse("allocation {number:d} is removed"))
def removed(reporter, bos, number):
    reporter.run(bos.change("broker_deal_allocation", "d", number))


@when("an allocation of the broker deal arrives with an unreadable time")
def unreadable(reporter, bos):
    change = bos.allocation(1, DEAL, "spot_deal:1")
    reporter.run(change._replace(value=change.value.replace(b"2024-01-01T", b"New Year ")))


@when("an operator discards the unreadable allocation")
def discards(reporter):
    with SqlConsumerState(reporter.engine, "treasury-entities").work() as state:
        held_messages.discard(state, [each.sequence for each in state.held.page(0, 1, "dead")], reporter.clock())


@when(parsers.parse("{hours:d} hours pass"))
def time_passes(reporter, hours):
    reporter.clock.advance(hours=hours)
    reporter.run()


@then("the broker deal is reported under:")
def is_reported(reporter, datatable):
    """The reports are numbered from 1, the view agrees with the last, and nothing is left waiting."""
    reporter.run()
    reports = reporter.events
    assert_rows(datatable, [{name: value or "" for name, value in (it | it["terms"]).items()} for it in reports])
    assert [report["version"] for report in reports] == list(range(1, len(reports) + 1))
    assert [report["status"] for report in reports] == [row.get("status", "active") for row in rows_of(datatable)]
    last = reports[-1]
    assert reporter.view == ({} if last["status"] == "deleted" else {DEAL: (last["entity"], last["branch"], None)})
    assert (waits(reporter), alerts(reporter)) == ([], [])


@then(parsers.parse("the broker deal is not reported, and waits for {need}"))
def waits_for(reporter, need):
    reporter.run()
    assert reporter.events == []
    assert_seen_waiting(reporter, name_of(need))


@then(parsers.parse("its one report stands while it waits for {need}"))
def report_stands(reporter, need):
    assert len(reporter.events) == 1
    assert_seen_waiting(reporter, name_of(need))
    [wait] = longest_waits(reporter.engine, [WAITING], 9)
    assert (wait.waits_for, wait.example) == (name_of(need), DEAL)


@then(parsers.parse("the last report is dated day {on:d}"))
def is_dated(reporter, on):
    assert datetime.fromisoformat(reporter.events[-1]["changedAt"]) == day(on)


@then("operators are alerted that a deal has waited too long")
def is_an_alert(reporter):
    assert alerts(reporter) == ["dead-letters"]


@then("no alert is open")
def no_alert(reporter):
    assert alerts(reporter) == []
