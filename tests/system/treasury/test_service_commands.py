"""The service's commands, as processes, on SQLite and a folder."""

import pytest

from dfo_runner.settings import Settings
from dfo_runner.treasury.demo_bos import BOS_VARIABLES, messages_of, send
from dfo_runner.treasury.migrating import migrate
from dfo_runner.wiring import open_publisher, system_clock
from dfo_sandbox.bos import Bos
from tests.system.commands import Dfo, local_variables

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
