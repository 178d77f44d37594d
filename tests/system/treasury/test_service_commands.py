"""The service's commands, as processes, on SQLite and a folder."""

import json
from datetime import UTC, datetime
from random import Random

import pytest

from dfo_demo.bos import BOS_VARIABLES, messages_of, send
from dfo_runner.settings import Settings
from dfo_runner.treasury import migrate, open_gateway, open_service
from dfo_runner.wiring import open_publisher, system_clock
from dfo_sandbox.bos import Bos, differences, instruments, sums
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.testing import FakeClock
from tests.system.commands import Dfo, local_variables
from tests.system.gateway.rig import back_up
from tests.system.treasury.pipeline import BUILT, SUMS

REASON = ("--by", "treasury-ops", "--why", "The shadow files match.")


@pytest.fixture
def dfo(tmp_path):
    variables = {**local_variables(tmp_path), **BOS_VARIABLES, "DFO_TREASURY_START": "2024-01-01"}
    migrate(Settings(variables))
    return Dfo(tmp_path, variables)


def test_an_operator_finds_what_waits_seeds_it_and_traces_the_record(dfo, tmp_path):
    settings, bos = Settings(dfo.variables), Bos(system_clock)
    spot = bos.book("spot_deal", bos.add_client(), bos.add_deal_set())
    with open_publisher(settings) as publisher:
        send(publisher, messages_of(bos, settings))
    dfo.run("treasury", "switch", "fxDeal/spot", "dealSet", "--to", "service", *REASON)
    dfo.run("treasury", "service", "--once")
    assert "For counterparty:EBPCLI40001, since" in dfo.run("treasury", "status").stdout

    (tmp_path / "known.txt").write_text("counterparty:EBPCLI40001\n\n")
    assert dfo.run("treasury", "seed", "known.txt", "--json").json == {"added": 1, "known": 0}
    [step] = dfo.run("treasury", "trace", f"fxDeal:{spot}", "--json").json["sent"]
    assert (step["action"], step["source"]) == ("create", f"{spot}@3")

    moved = dfo.given(DFO_OUTPUT_DIR=tmp_path / "new")
    assert "dfo treasury service rebind" in moved.run("treasury", "service", "--once", status=2).complaint
    moved.run("treasury", "service", "rebind")
    moved.run("treasury", "service", "--once")
    assert (tmp_path / "new" / "ebury.treasury.quantum.outgoing.jsonl").read_text().count(spot + '","fields') == 1
    moved.given(DFO_QUANTUM_SHADOW_DIR=tmp_path / "shadow").run("treasury", "gateway", "--once")
    [carried] = dfo.run("treasury", "trace", f"fxDeal:{spot}", "--json").json["gateway"]
    assert (carried["file_state"], (tmp_path / "shadow" / carried["file"]).exists()) == ("uploaded", True)


def test_waiting_shows_the_configured_streams_whatever_their_names(dfo):
    dfo = dfo.given(DFO_TREASURY_STREAM="quantum-books", DFO_ENTITIES_STREAM="branches")
    settings, bos = Settings(dfo.variables), Bos(system_clock)
    bos.book("spot_deal", bos.add_client(), deal_set := bos.add_deal_set())
    bos.allocate(bos.hedge(deal_set), "spot_deal:1")
    with open_publisher(settings) as publisher:
        send(publisher, messages_of(bos, settings))
    dfo.run("treasury", "switch", "fxDeal/spot", "dealSet", "--to", "service", *REASON)
    for service in ("entities", "service"):
        dfo.run("treasury", service, "--once")
    waits = {each["stream"]: each["waits_for"] for each in dfo.run("treasury", "waiting", "--json").json["waiting"]}
    assert waits == {"branches.waiting": "spot_deal:1", "quantum-books.gate": "counterparty:EBPCLI40001"}


def test_status_counts_the_broker_deals_that_cannot_be_placed(dfo):
    settings, bos = Settings(dfo.variables), Bos(system_clock)
    bos.allocate(bos.hedge(bos.add_deal_set()), "spot_deal:1")
    with open_publisher(settings) as publisher:
        send(publisher, messages_of(bos, settings))
    dfo.run("treasury", "entities", "--once")
    assert "any last event stands: 1." in dfo.run("treasury", "status").stdout


@pytest.mark.parametrize("rounds_before_the_backup", [0, 2])
def test_a_restored_database_leaves_quantum_with_the_books_of_bos(dfo, tmp_path, rounds_before_the_backup):
    variables = dfo.variables | {"DFO_QUANTUM_SHADOW_DIR": str(tmp_path / "quantum")}
    clock, random = FakeClock(datetime(2024, 3, 4, 9, tzinfo=UTC)), Random(rounds_before_the_backup)
    settings, bos, quantum = Settings(variables), Bos(clock), Quantum(tmp_path / "quantum")
    kinds = {*BUILT, *SUMS} - {"fxDeal/brokerDeal", "fxDeal/forward"}
    dfo.run("treasury", "switch", *kinds, "--to", "service", *REASON)

    def work():
        for _ in range(40):
            bos.do_something(random)
            clock.advance(minutes=20)
        bos.serialise()
        with open_publisher(settings) as publisher:
            send(publisher, messages_of(bos, settings))

    for number in range(5):
        if number == rounds_before_the_backup:
            go_back = back_up(variables, tmp_path)
        work()
        with open_service(settings) as running:
            running.run(once=True)
    go_back()
    work()
    assert "`dfo treasury service restore`" in dfo.run("treasury", "service", "--once", status=1).complaint
    dfo.run("treasury", "service", "restore")
    dfo.run("treasury", "service", "--once")
    with open_gateway(settings) as gateway:
        gateway.run(once=True)
    quantum.import_files()
    assert quantum.rejections == []
    assert differences(instruments(bos) | sums(bos), quantum) == []


def test_a_restore_refuses_a_topic_with_an_instrument_that_it_cannot_read(dfo, tmp_path):
    settings, bos = Settings(dfo.variables), Bos(system_clock)
    bos.add_deal_set()
    bos.serialise()
    with open_publisher(settings) as publisher:
        send(publisher, messages_of(bos, settings))
    go_back = back_up(dfo.variables, tmp_path)
    dfo.run("treasury", "service", "--once")
    go_back()
    topic = tmp_path / "out" / "ebury.treasury.quantum.outgoing.jsonl"
    topic.write_bytes(damaged := topic.read_bytes().replace(b'"create"', b'"craete"', 1))
    assert "holds 1 message that cannot be read" in dfo.run("treasury", "service", "restore", status=1).complaint
    dfo.run("treasury", "service", "--once", status=1)
    assert topic.read_bytes() == damaged


def test_after_a_lost_topic_the_service_goes_on_and_creates_nothing_again(dfo, tmp_path):
    settings, bos = Settings(dfo.variables), Bos(system_clock)
    topic = tmp_path / "out" / "ebury.treasury.quantum.outgoing.jsonl"

    def report():
        bos.serialise()
        with open_publisher(settings) as publisher:
            send(publisher, messages_of(bos, settings))

    deal_set = bos.add_deal_set()
    report()
    dfo.run("treasury", "service", "--once")
    topic.unlink()
    bos.update("deal_set", deal_set, name="Renamed")
    report()
    assert "service republish" in dfo.run("treasury", "service", "--once", status=1).complaint
    assert "service rebind" in dfo.run("treasury", "service", "republish", status=2).complaint
    dfo.run("treasury", "service", "rebind")
    dfo.run("treasury", "service", "--once")
    assert [json.loads(line)["action"] for line in topic.read_text().splitlines()] == ["update"]


def test_bad_input_gets_one_line_and_changes_nothing(dfo, tmp_path):
    switch = ("treasury", "switch", "--to", "service", *REASON, "dealSet")
    assert "'counterparty' cannot change owner" in dfo.run(*switch, "counterparty", status=2).complaint
    assert "lacks bos-changes" in dfo.given(DFO_TREASURY_INPUTS="bos-instruments").run(*switch, status=2).complaint
    assert dfo.run("treasury", "status", "--json").json["switches"] == []

    (tmp_path / "known.txt").write_text("dealSet:1\nEBPCLI40001\n")
    assert "Line 2 is not TYPE:ID" in dfo.run("treasury", "seed", "known.txt", status=1).complaint
    assert "No input has named dealSet:1" in dfo.run("treasury", "trace", "dealSet:1", status=1).complaint


def test_the_demo_needs_no_services_and_checks_its_own_result(tmp_path):
    outcome = Dfo(tmp_path, {}).run("demo", "treasury")
    assert "rejected none, and matches BOS's tables" in outcome.stdout and not outcome.stderr
    assert b"FXDEAL\tNEW\tEBFX" in (tmp_path / "dfo-demo" / "quantum.qxt").read_bytes()
