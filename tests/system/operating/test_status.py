from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from dfo_files.folder import FolderPublisher
from dfo_postgres import SqlConsumerState, SqlPollState, migrate
from dfo_postgres.consuming import SqlConsumerTransaction
from dfo_postgres.status import SqlStatus
from dfo_runner.settings import Settings
from dfo_runner.wiring import open_engine
from dfo_sandbox.ice import Desk
from dfo_trade_engine.consuming.records import Held, Partition, Record
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.operations.progress import Progress
from dfo_trade_engine.operations.status import FeedStatus, StreamStatus, timeliness

GOAL = timedelta(minutes=15)
NOW = datetime(2025, 9, 1, 12, tzinfo=UTC)


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request, variables):
    if request.param == "postgres":
        variables["DFO_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    with open_engine(Settings(variables)) as engine:
        yield engine


def refuse(*_):
    raise DeliveryError("The disk is full.")


def test_status_needs_only_the_database_and_shows_every_stream(engine, dfo, poll_once, book, variables):
    Desk(book, seed=1).mistype()
    poll_once()
    migrate(engine, ["consuming"])
    record = Record(Partition("topic", "", 0), 0, b"key", b"{}")
    with SqlConsumerState(engine, "reports", SqlConsumerTransaction).work() as state:
        state.held.add([Held(key=key, record=record, kind="dead", reason="Bad.", since=NOW) for key in "ab"])
        state.alerts.open(Alert(kind="dead-letters", subject="", message="Two are \x1b[2J dead.", since=NOW))
        state.outbox.append([Message("topic", "key", b"{}")])
    alone = dfo.given(**{name: "" for name in variables if name != "DFO_DATABASE_URL"})
    with SqlPollState(engine).lease():
        result = alone.run("status", "--json").json
    feed, reports = result["streams"]
    assert result["feed"]["goal_met"] and result["feed"]["open_failures"] == 1
    assert feed["lease_expires_at"] and (feed["outbox"], feed["delivered"]) == (0, 150)
    assert (reports["name"], reports["outbox"], reports["held"]) == ("reports", 1, {"dead": 2})
    assert r"Two are \x1b[2J dead." in alone.run("status").stdout


def test_a_stale_feed_exits_with_1(dfo, poll_once):
    assert "dfo migrate" in dfo.run("status", status=1).complaint
    poll_once(clock=lambda: datetime.now(UTC) - timedelta(minutes=16))
    assert "MISSED" in dfo.run("status", status=1).stdout


@pytest.mark.parametrize(("age", "is_missed"), [(1, False), (16, True)])
def test_an_undelivered_edit_misses_the_goal_though_the_cursor_is_fresh(
    engine, poll_once, book, monkeypatch, age, is_missed
):
    now = datetime.now(UTC)
    poll_once(clock=lambda: now - timedelta(minutes=5))
    book.put(book.leg(book.leg_ids()[0]) | {"tradeName": "Late"}, at=now - timedelta(minutes=age))
    monkeypatch.setattr(FolderPublisher, "publish", refuse)
    with pytest.raises(DeliveryError):
        poll_once()
    status = SqlStatus(engine).read()
    assert status.feed.stream.outbox == 1 and status.feed.progress.cursor >= now
    assert bool(timeliness(status.feed, status.now, GOAL).missed) == is_missed


def test_status_reads_neither_the_ledger_nor_all_sightings(engine, poll_once):
    poll_once()
    statements = []
    event.listen(engine, "before_cursor_execute", lambda _, __, statement, *rest: statements.append(statement))
    SqlStatus(engine).read()
    assert not [each for each in statements if "dfo_feed_ledger" in each]
    [of_sightings] = [each for each in statements if "dfo_feed_sightings" in each]
    assert "follow_up = 'held'" in of_sightings


def test_a_database_of_consumers_has_no_feed(engine):
    migrate(engine, ["consuming"])
    assert SqlStatus(engine).read().feed is None


@pytest.mark.parametrize(("seconds", "is_missed"), [(None, True), (900, False), (901, True), (-5, False), (-999, True)])
def test_the_goal_is_judged_by_the_last_whole_poll(seconds, is_missed):
    progress = Progress(cursor=NOW, polled_at=seconds and NOW - timedelta(seconds=seconds))
    assert bool(timeliness(FeedStatus(progress=progress, stream=StreamStatus(name="")), NOW, GOAL).missed) == is_missed
