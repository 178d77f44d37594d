import threading
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from attrs import evolve
from sqlalchemy import update

from dfo_postgres import SqlConsumerState
from dfo_postgres.delivery.tables import leases
from dfo_postgres.support.notices import SqlNotices
from dfo_runner.feed import migrate
from dfo_runner.support import STREAM
from dfo_runner.wiring import open_engine
from dfo_trade_engine.delivery.errors import LeaseHeldError, LeaseLostError
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.events.codec import decode
from tests.system.commands import kafka_variables
from tests.system.support.office import MENDED, TYPO, legs_in


def test_a_fix_far_down_the_topic_is_read_before_any_mail(office, tmp_path, open_office):
    office.book(7001, **TYPO)
    office.book(8001, **TYPO)
    office.poll()
    [topic] = tmp_path.glob("out/*failures.jsonl")
    opened = topic.read_bytes()
    office.ice.edit(7001, **MENDED)
    office.poll()
    # Repeats fill more than a batch. A database of its own keeps the feed's tables from giving the fix away.
    other = tmp_path / "other"
    other.mkdir()
    (other / topic.name).write_bytes(opened * 1_100 + topic.read_bytes())
    apart = open_office({"DFO_DATABASE_URL": f"sqlite:///{other}/state.db", "DFO_OUTPUT_DIR": str(other)})
    assert legs_in(apart.notify(hours=1)) == [[8001]]


def test_a_fix_that_is_stuck_in_the_outbox_is_not_mailed(office, monkeypatch):
    office.book(7001, **TYPO)
    office.poll()
    office.ice.edit(7001, **MENDED)
    monkeypatch.setattr("dfo_trade_engine.delivery.relay.Relay.drain", lambda _: 0)
    office.poll()
    assert office.notify(hours=1) == []


@pytest.mark.parametrize("office", ["sqlite", "postgres"], indirect=True)
def test_a_new_fault_is_news_after_its_own_grace_and_a_partial_fix_is_not(office):
    office.book(7001, **TYPO)
    office.poll()
    assert legs_in(office.notify(minutes=15)) == [[7001]]
    office.clock.advance(hours=1)
    office.ice.edit(7001, counterparty="Nobody")
    office.poll()
    assert office.notify(minutes=5) == []
    assert legs_in(office.notify(minutes=10)) == [[7001]]
    office.ice.edit(7001, **MENDED)
    office.poll()
    assert office.notify(hours=1) == []


def test_a_mail_is_not_repeated_because_the_database_failed_as_it_went(office, monkeypatch):
    office.book(7001, **TYPO)
    office.poll()
    assert office.notify() == []
    office.clock.advance(hours=1)
    with office.notifier(office.inbox) as service:
        with monkeypatch.context() as failing:
            failing.setattr(SqlNotices, "note", Mock(side_effect=StorageError("The disk is full.")))
            for _ in range(2):
                with pytest.raises(StorageError):
                    service.run(once=True)
        service.run(once=True)
    assert legs_in(office.inbox) == [[7001]]
    assert office.notify(hours=1) == []


@pytest.mark.parametrize("office", ["sqlite", "postgres"], indirect=True)
def test_failures_already_mailed_are_not_decoded_while_nothing_is_due(office, monkeypatch):
    for leg_id in (7001, 8001):
        office.book(leg_id, **TYPO)
    office.poll()
    assert legs_in(office.notify(hours=1)) == [[7001, 8001]]
    office.book(9001, **TYPO)
    office.poll(hours=1)
    decoding = Mock(wraps=decode)
    monkeypatch.setattr("dfo_postgres.support.notices.decode", decoding)
    assert (office.notify(), decoding.call_count) == ([], 1)
    [digest] = office.notify(hours=1)
    assert (legs_in([digest]), digest.mailed_before) == ([[9001]], 2)


def test_a_trickle_of_failures_is_gathered_into_one_mail_for_each_gap(office):
    for leg_id in (7001, 8001, 9001):
        office.book(leg_id, **TYPO)
        office.poll(minutes=5)
    assert [legs_in(office.notify(minutes=5)) for _ in range(4)] == [[[7001]], [], [], [[8001, 9001]]]


def test_the_daily_mail_goes_at_its_local_hour_even_with_nothing_to_fix(open_office):
    office = open_office({"DFO_NOTIFY_TIMEZONE": "Europe/London"}, start=datetime(2024, 3, 30, 12, tzinfo=UTC))
    assert office.notify() == office.notify(hours=18, minutes=59) == []
    [daily] = office.notify(minutes=1)  # 07:00 UTC, on the morning that the clocks go forward.
    assert daily.subject == "Daily report: nothing to fix"


def test_only_the_holder_of_the_lease_mails(office):
    office.book(7001, **TYPO)
    office.poll()
    with office.notifier(office.inbox) as first, open_engine(office.settings) as engine:
        first.run(once=True)
        with pytest.raises(LeaseHeldError):
            office.notify(hours=1)
        with engine.begin() as connection:  # The first process stands still until its lease has lapsed.
            connection.execute(update(leases).values(expires_at=datetime(2020, 1, 1, tzinfo=UTC)))
        with SqlConsumerState(engine, STREAM).lease(), pytest.raises(LeaseLostError):
            first.run(once=True)
    assert office.inbox == []
    assert legs_in(office.notify()) == [[7001]]


def test_a_process_whose_checks_fail_hands_the_mail_over(office):
    office.book(7001, **TYPO)
    office.poll()
    with office.notifier(office.inbox) as first:
        first.run(once=True)
        with pytest.raises(StorageError):
            evolve(first, checks=[Mock(side_effect=StorageError("It is newer than this release."))]).run(once=True)
        assert legs_in(office.notify(hours=1)) == [[7001]]


def test_a_process_told_to_stop_before_it_has_caught_up_sends_nothing(office):
    office.book(7001, **TYPO)
    office.poll()
    assert office.notify() == []
    office.clock.advance(hours=1)
    with office.notifier(office.inbox) as service:
        (stopped := threading.Event()).set()
        assert service.run(once=True, stop=stopped) == 0
        assert service.run(once=True) == 1


def test_every_partition_of_a_kafka_topic_is_read_first(open_office, kafka_servers, topic_prefix):
    office = open_office(kafka_variables(kafka_servers, topic_prefix))
    migrate(office.settings)
    legs = list(range(1001, 13001, 1000))
    for leg_id in legs:
        office.book(leg_id, **TYPO)
    office.poll()
    office.clock.advance(hours=1)
    with office.notifier(office.inbox, stream=f"{topic_prefix}notify") as service:
        service.run(once=True)
    assert legs_in(office.inbox) == [legs]
