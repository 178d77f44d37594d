"""The sandbox, `dfo poll`, `dfo translate` and the example consumer, on real Kafka and Postgres."""

import json
import sqlite3
import sys
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from attrs import evolve
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from dfo_debezium import BosSettings
from dfo_debezium.bos import FORWARD_DEALS, SPOT_DEALS
from dfo_debezium.testing import a_change, a_deal, a_tombstone
from dfo_sandbox.ice import Desk, IceServer, generate_book
from tests.proof.campaign.feed import feed_variables
from tests.proof.campaign.processes import Worker, wait_until
from tests.proof.campaign.rig import Probe
from tests.proof.campaign.topics import Broker
from tests.snippets import ROOT
from tests.system.commands import Dfo, kafka_variables, local_variables

BEFORE, AFTER = (str(ROOT / "examples" / f"exposure_{name}.py") for name in ("by_client", "from_trades"))
OUTRIGHTS = ("Spot", "Forward", "Swap")


def exposures_in(book, today):
    """Worked out from the book alone, with none of the product's code."""
    clients = {entry.name: entry.external_id for entry in book.counterparties() if entry.type == "Client"}
    totals = defaultdict(Decimal)
    for leg in book.legs():
        terms = leg["instrument"]
        delivered = terms["instrumentType"] in OUTRIGHTS and leg["settlement"]["type"] == "Deliverable"
        ended = leg["originatingAction"] in ("Exercise", "Early Termination")
        if (
            leg["counterparty"] in clients
            and not ended
            and terms["deliveryDate" if delivered else "expiryDate"] >= today
        ):
            amount = Decimal(str(terms["notional"]).replace(",", ""))
            totals[clients[leg["counterparty"]], terms["notionalCurrency"]] += amount
    return totals


def printed_exposures(dfo, example):
    lines = evolve(dfo, executable=Path(sys.executable)).run(example, "--once").stdout.splitlines()
    return {(client, currency): Decimal(total) for client, currency, total in map(str.split, lines)}


def day(days_from_now=0):
    return str(datetime.now(UTC).date() + timedelta(days_from_now))


def work(desk):
    for product in ("Dynamic forward", "Vanilla option", "Swap", "NDF", "TARF"):
        desk.book_package(product)
    for action in (desk.amend, desk.amend, desk.exercise, desk.terminate):
        action()


def sql(url, statement):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def ice():
    with IceServer(generate_book(150, seed=5)) as server:
        yield server


def test_exposures_equal_the_books_after_kills(ice, tmp_path, postgres_url, kafka_servers, topic_prefix):
    variables = feed_variables(ice, postgres_url, kafka_servers, topic_prefix)
    topic, desk = f"{topic_prefix}trades", Desk(ice.book, seed=5)
    dfo = Dfo(tmp_path, variables).given(DFO_TOPICS_TRADE_UPDATES=topic, DFO_TRADES_STREAM=topic)
    dfo = dfo.given(DFO_POLL_TRUSTED_BELOW=100_000, DFO_POLL_SWEEP_SECONDS=0)
    dfo.run("migrate", "feed", "trades")
    work(desk)
    doomed = [desk.book_package("Forward").leg_ids[0] for _ in range(2)]
    dfo.run("poll")
    broker, python = Broker(kafka_servers), evolve(dfo, executable=Path(sys.executable))

    def has_read_something(stream):
        return sql(postgres_url, f"SELECT 1 FROM dfo_consumer_versions WHERE stream = '{stream}' LIMIT 1")

    with (
        Worker(dfo, "translate", log=tmp_path / "translate.log") as translator,
        Worker(python, AFTER, log=tmp_path / "example.log") as example,
        closing(Probe(postgres_url)) as probe,
    ):
        wait_until(lambda: has_read_something("exposure-by-client"), "the first exposures")
        example.kill()
        # With the lease taken from it, the translator queues events that it cannot send.
        sql(
            postgres_url, f"UPDATE dfo_leases SET fence = fence + 1, expires_at = now() + '1h' WHERE stream = '{topic}'"
        )
        desk.delete(doomed[0])
        desk.terminate(doomed[1])
        work(desk)
        dfo.run("poll")
        wait_until(probe.outbox_rows, "queued events")
        with probe.holding_up_removal() as has_sent_them:
            sql(postgres_url, "UPDATE dfo_leases SET expires_at = NULL")
            wait_until(has_sent_them, "the broker's commit")
            translator.kill()
    sql(postgres_url, "UPDATE dfo_leases SET expires_at = NULL")  # To spare the wait for it to lapse.
    work(desk)
    for _ in range(2):  # A deletion takes two looks, and the poll's sweep may not have been due.
        dfo.run("reconcile")
    dfo.run("translate", "--once")

    expected = exposures_in(ice.book, day())
    assert printed_exposures(dfo, AFTER) == expected
    later = "SELECT client, currency, sum(notional::numeric) FROM client_exposures WHERE last_day >= '{}' GROUP BY 1, 2"
    in_100_days = {(client, currency): total for client, currency, total in sql(postgres_url, later.format(day(100)))}
    assert in_100_days == exposures_in(ice.book, day(100)) != expected
    first, second = ([record.value for record in broker.read(each)] for each in (f"{topic_prefix}updates", topic))
    assert max(Counter(second).values()) == 2, "the kill should have made repeats, of the same bytes"
    envelopes = [
        sorted(
            (each["idempotencyKey"], each["status"], each["lastUpdateTime"]) for each in map(json.loads, set(values))
        )
        for values in (first, second)
    ]
    assert envelopes[0] == envelopes[1] and any(status == "deleted" for _, status, _ in envelopes[1])


def test_the_example_moves_topics_with_no_gap_and_no_double_count(ice, tmp_path):
    dfo = Dfo(tmp_path, feed_variables(ice, "", "", "") | local_variables(tmp_path))
    desk = Desk(ice.book, seed=5)
    dfo.run("migrate")
    work(desk)
    dfo.run("poll")
    before = printed_exposures(dfo, BEFORE)
    work(desk)
    dfo.run("poll")
    dfo.run("translate", "--once")
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.executescript(
            "CREATE TABLE writes (leg TEXT);"
            "CREATE TRIGGER noted AFTER INSERT ON client_exposures BEGIN INSERT INTO writes VALUES (new.leg); END"
        )
        kept = "SELECT key, version FROM dfo_consumer_versions WHERE stream = 'exposure-by-client'"
        handled = set(database.execute(kept))
        after = printed_exposures(dfo, AFTER)
        newer = {leg for leg, _ in set(database.execute(kept)) - handled}
        written = {leg for [leg] in database.execute("SELECT leg FROM writes")}
        totals = defaultdict(Decimal)
        for client, currency, notional in database.execute("SELECT client, currency, notional FROM client_exposures"):
            totals[client, currency] += Decimal(notional)
    assert handled and written and written <= newer and before != after
    # Whatever their dates, since the two versions end a forward on different days.
    assert totals == exposures_in(ice.book, today="")


def test_bos_versions_carry_on_after_the_database_is_lost(tmp_path, postgres_url, kafka_servers, topic_prefix):
    spots, forwards = map(BosSettings(topic_prefix=topic_prefix).layout, (SPOT_DEALS, FORWARD_DEALS))
    config, topic = {"bootstrap.servers": kafka_servers, "log_level": 0}, f"{topic_prefix}trades"
    admin, producer = AdminClient(config), Producer(config)
    for created in admin.create_topics([NewTopic(each.topic, 1) for each in (spots, forwards)]).values():
        created.result()

    def send(*changes):
        for change in changes:
            producer.produce(change.topic, change.value, change.key)
        assert producer.flush(30) == 0

    dfo = Dfo(tmp_path, kafka_variables(kafka_servers, topic_prefix)).given(
        DFO_DATABASE_URL=f"sqlite:///{tmp_path / 'lost.sqlite'}",
        DFO_TOPICS_TRADE_UPDATES=topic,
        DFO_TRADES_STREAM=topic,
        DFO_TRADES_SOURCES="bos",
        DFO_BOS_TOPIC_PREFIX=topic_prefix,
    )
    dfo.run("migrate", "trades")
    send(a_change(spots, "r", a_deal(), lsn=5), a_change(spots, "u", a_deal(status="cancelled"), lsn=9))
    dfo.run("translate", "--once")
    dfo = dfo.given(DFO_DATABASE_URL=postgres_url)
    dfo.run("migrate", "trades")
    send(a_change(spots, "d", a_deal(), lsn=12), a_tombstone(spots, a_deal()))
    assert "Run `dfo translate restore`" in dfo.run("translate", "--once", status=1).complaint
    assert dfo.run("translate", "restore", "--json").json == {"messages": 2}
    dfo.run("translate", "--once")
    events = [json.loads(record.value) for record in Broker(kafka_servers).read(topic)]
    assert [(each["version"], each["lifecycle"], each["status"]) for each in events] == [
        (1, "live", "active"),
        (2, "terminated", "active"),
        (3, "terminated", "deleted"),
    ]


def test_an_unknown_source_is_refused_by_name(tmp_path):
    dfo = Dfo(tmp_path, local_variables(tmp_path)).given(DFO_TRADES_SOURCES="ice,other")
    assert dfo.run("translate", status=2).complaint == "DFO_TRADES_SOURCES must list one or more of ice, bos."
