"""The real `dfo` process, against the sandbox ARM."""

import json
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from decimal import Decimal

import httpx
import psycopg
from attrs import evolve
from confluent_kafka import Producer
from lxml import etree

from dfo_sandbox.arm import FIRM_LEI
from dfo_sandbox.ice import IceServer, generate_book
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import Execution
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.testing.trades import a_forward, a_trade_update, an_option
from tests.system.commands import Dfo, kafka_variables, local_variables

SIGNED = ("--by", "compliance", "--why", "A test.")


def go_live(dfo):
    (dfo.folder / "reported.csv").write_text("trade_id,trn\n")
    dfo.run("regulatory", "go-live", "--cut-over", "2020-01-01", "--reported", "reported.csv", *SIGNED)
    return dfo.given(DFO_REGULATORY_MODE="live", DFO_REGULATORY_REPORTS_PER_MINUTE=100_000)


def fate_of(trade):
    if trade["product"]["type"] == "spot":
        return "excluded"
    if trade["execution"]["time"] is None:
        return "held"
    return "review" if trade["lifecycle"] == "terminated" else "reported"


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_every_report_for_the_sandboxs_book_passes_esmas_schemas(arm, esma_folder, tmp_path):
    with IceServer(generate_book(400, seed=3, mistakes=0.02)) as ice:
        dfo = Dfo(tmp_path, local_variables(tmp_path) | ice.variables | arm.variables)
        dfo.run("migrate", "feed", "trades", "regulatory")
        dfo.run("poll")
    dfo.run("translate", "--once")
    # With the schemas given, a file that fails them is not sent, and its reports go to review.
    go_live(dfo).given(DFO_ARM_SCHEMAS=esma_folder).run("regulatory", "run", "--once")
    found = dfo.run("regulatory", "reconcile", "--json").json
    trades = [json.loads(line) for line in (tmp_path / "out" / f"{Topics().trade_updates}.jsonl").open()]
    expected = Counter(map(fate_of, trades))
    assert (found["trades"], found["refused_legs"]) == (expected, {"held": 8})
    assert arm.register.verdicts == {"new": expected["reported"] + expected["review"]}


def test_an_operator_goes_from_shadow_to_live_and_works_a_case(arm, tmp_path):
    (tmp_path / "out").mkdir()
    events = [a_trade_update("EBFX1"), a_trade_update("EBFX2", execution=Execution(trader="\x1b[2J"))]
    (tmp_path / "out" / f"{Topics().trade_updates}.jsonl").write_bytes(b"".join(encode(e) + b"\n" for e in events))
    dfo = Dfo(tmp_path, local_variables(tmp_path) | arm.variables)
    dfo.run("migrate", "regulatory")
    states = dfo.run("regulatory", "run", "--once", "--json").json["states"]
    assert (states["shadowed"], states["held"], arm.receipts) == (1, 1, [])
    assert "go-live" in dfo.given(DFO_REGULATORY_MODE="live").run("regulatory", "run", status=2).complaint
    assert "The execution time is not known." in dfo.run("regulatory", "list").stdout
    dfo = go_live(dfo)
    assert dfo.run("regulatory", "status", "--json", status=1).json["clocks"]["legal"] == {"at_risk": 0, "late": 2}
    dfo.run("regulatory", "correct", "EBFX2", "--set", "execution_time=2024-03-04T09:00:00Z", *SIGNED)
    with dfo.start("regulatory", "run") as running:
        running.wait_for("Metrics are at")
        [url] = [line["url"] for line in map(json.loads, running.stderr.read_text().splitlines()) if "url" in line]
        reported = 'dfo_regulatory_reports{state="reported"} 2.0'
        wait_until(lambda: reported in httpx.get(f"{url}/metrics", trust_env=False).text)
        assert running.finish(15).status == 0
    trail = dfo.run("regulatory", "show", trn_of("ICE", "EBFX2"), "--json").json["trail"]
    assert [each["state"] for each in trail][-4:] == ["enriching", "queued", "in-doubt", "reported"]
    assert (trail[-4]["by"], trail[-2]["report"]["execution_time"]) == ("compliance", "2024-03-04T09:00:00Z")


def test_the_demo_needs_no_services(tmp_path):
    assert "The ARM holds 4 live reports" in Dfo(tmp_path, {}).run("demo", "regulatory").stdout


def test_no_demo_plays_in_the_database_of_a_consumer_that_only_reads(arm, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / f"{Topics().trade_updates}.jsonl").write_bytes(encode(a_trade_update("EBFX1")) + b"\n")
    dfo = Dfo(tmp_path, local_variables(tmp_path) | arm.variables)
    dfo.run("migrate", "regulatory")
    dfo.run("regulatory", "run", "--once")
    for demo in ((), ("regulatory",)):
        refused = dfo.run("demo", *demo, "--database", dfo.variables["DFO_DATABASE_URL"], status=2)
        assert f"it reads {Topics().trade_updates}" in refused.complaint
    assert "EBFX1" in dfo.run("regulatory", "list", "--state", "queued").stdout


def test_kills_lost_replies_outages_and_a_replay_leave_one_right_report_for_each_trade(
    arm, kafka_servers, postgres_url, topic_prefix, tmp_path
):
    topic, latest = f"{topic_prefix}trades", {}
    own = {
        "DFO_DATABASE_URL": postgres_url,
        "DFO_TOPICS_TRADE_UPDATES": topic,
        "DFO_REGULATORY_BATCH_SIZE": 10,
        "DFO_ARM_TIMEOUT_SECONDS": 2,
    }
    dfo = Dfo(tmp_path, kafka_variables(kafka_servers, topic_prefix) | arm.variables | own)
    dfo.run("migrate", "feed", "trades", "regulatory")
    dfo, producer = go_live(dfo), Producer({"bootstrap.servers": kafka_servers})
    execution = Execution(time=datetime.now(UTC), trader="LDN-FXO-1")

    def publish(version):
        for number in range(30):
            option = an_option(premium=evolve(an_option().premium, amount=Decimal(250 * (version + number))))
            event = latest[number] = a_trade_update(
                f"EBFX{number}",
                version,
                execution=execution,
                product=a_forward(type="spot") if number == 0 else option,
                status="deleted" if (number + version) % 7 == 0 else "active",
            )
            producer.produce(topic, encode(event), event.id)
        assert producer.flush(30) == 0

    def start(name):
        """Under a new stream, a process reads the topic from its start."""
        return dfo.given(DFO_REGULATORY_STREAM=f"{topic_prefix}{name}").start("regulatory", "run")

    def kill_at(step, running):
        steps = []

        def on_step(reached):
            steps.append(reached)
            if reached == step and steps.count(step) == 2:
                running.process.kill()
                arm.faults.down = step == "arrived"

        arm.on_step = on_step
        running.process.wait(90)
        arm.on_step = lambda _: None

    def is_right():
        prices = {
            name: Decimal(etree.fromstring(xml).findtext(".//{*}Amt")) for name, xml in arm.register.live.copy().items()
        }
        return prices == {
            FIRM_LEI + trn_of("ICE", event.id): event.product.premium.amount / 250_000
            for number, event in latest.items()
            if number and event.status == "active"
        }

    def is_settled():
        with psycopg.connect(postgres_url) as database:
            return not database.execute("SELECT 1 FROM dfo_regulatory_cases WHERE owed_since IS NOT NULL").fetchall()

    for version, step in enumerate(["taken", "arrived"], start=1):
        publish(version)
        with start(version) as running:
            kill_at(step, running)
    publish(3)
    with ExitStack() as rivals:
        both = [rivals.enter_context(start(name)) for name in ("a", "b")]
        wait_until(lambda: any("answered 503" in each.stderr.read_text() for each in both))
        arm.faults.down, arm.faults.dropped_replies = False, 0.3
        wait_until(lambda: is_right() and is_settled())
    assert arm.register.verdicts.keys() == {"new", "cancel"}
    assert dfo.run("regulatory", "reconcile", "--json").json["trades"]["reported"] == len(arm.register.live)
