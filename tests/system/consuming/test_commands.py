"""The manual, the example and `dfo held`, as a newcomer meets them."""

import json
import signal
import sys
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from attrs import evolve
from sqlalchemy import text

from dfo_postgres import create_database_engine
from dfo_sandbox.ice import Desk, IceServer, expect, generate_book
from examples import exposure_by_client
from tests.snippets import run_snippet, snippets
from tests.system.commands import Dfo, folder_values, local_variables

MANUAL, TUTORIAL = "docs/guides/consuming.md", "docs/tutorial.md"


@pytest.fixture
def book():
    return generate_book(300, seed=3)


@pytest.fixture
def dfo(tmp_path, book):
    with IceServer(book) as ice:
        dfo = Dfo(tmp_path, local_variables(tmp_path) | ice.variables)
        dfo.run("migrate")
        dfo.run("poll")
        yield dfo


@pytest.fixture
def python(dfo):
    return evolve(dfo, executable=Path(sys.executable))


def open_notionals(book):
    """Work the exposure out from the sandbox's book alone."""
    today, totals = datetime.now(UTC).date().isoformat(), defaultdict(Decimal)
    for content in expect(book).contents().values():
        client, terms = content["ebury"]["client"], content["ice"]["instrument"]
        live = content["ice"]["originatingAction"] in ("New", "Amendment")
        if client and live and (terms.get("expiryDate") or terms["deliveryDate"]) >= today:
            totals[client["id"], terms["notionalCurrency"]] += Decimal(terms["notional"])
    return totals


def test_the_example_follows_the_sandboxs_book(dfo, python, book):
    def printed():
        lines = map(str.split, python.run(exposure_by_client.__file__, "--once").stdout.splitlines())
        return {(client, currency): Decimal(total) for client, currency, total in lines}

    assert printed() == (before := open_notionals(book)) != {}
    engine = create_database_engine(dfo.variables["DFO_DATABASE_URL"])
    with engine.connect() as connection:
        live = connection.scalars(text("SELECT leg FROM client_exposures ORDER BY last_day DESC LIMIT 4")).all()
    terminated, deleted, replaced, amended = (expect(book).contents()[leg]["ice"]["tradeLegId"] for leg in live)
    Desk(book).terminate(terminated)
    book.delete(deleted)
    book.edit(replaced, {"tradeCode": "EBFX99999999", "tradeLegCode": "EBFX99999999001"})
    book.edit(amended, {"instrument.notional": "12345678901234567.89"})
    for _ in range(2):
        dfo.run("reconcile")
    assert {json.loads(value)["status"] for value in folder_values(dfo.folder / "out")[0]} > {"deleted", "replaced"}
    assert printed() == open_notionals(book) != before
    assert exposure_by_client.exposure_by_client(engine, datetime.max.date()) == {}  # noqa: DTZ901
    engine.dispose()


def test_a_mistyped_stream_does_not_pass_for_one_that_holds_nothing(dfo, python):
    (dfo.folder / "statuses.py").write_text(snippets(TUTORIAL)["Your first consumer"], encoding="utf-8")
    python.run("statuses.py", "--once")
    assert dfo.run("held", "list", "leg-statuses").stdout == "Nothing is held.\n"
    for arguments in (("list", "leg-status"), ("replay", "leg-status", "--dead")):
        assert "no stream named leg-status. It has: ice-feed, leg-statuses." in dfo.run("held", *arguments).stdout


def test_the_manuals_consumer_runs_and_what_it_holds_can_be_dealt_with(dfo, python):
    (dfo.folder / "statuses.py").write_text(snippets(TUTORIAL)["Your first consumer"], encoding="utf-8")
    assert dfo.run("held", "list").stdout == "Nothing is held.\n"
    with (dfo.folder / "out" / "ebury.dfo.ice-trade-updates.jsonl").open("ab") as topic:
        topic.write('\x1b[2J\x9b\n{"schemaVersion": 2}\n'.encode())
    assert "handled=300" in python.run("statuses.py", "--once").stdout
    assert dfo.run("held", "list", "--json").json["streams"]["leg-statuses"]["dead"] == 2
    assert "add --after 1" in dfo.run("held", "list", "leg-statuses", "--limit", "1").stdout
    assert r"Value: \x1b[2J\x9b" in dfo.run("held", "show", "leg-statuses", "1").stdout

    assert "no message 9" in dfo.run("held", "discard", "leg-statuses", "1", "9", status=2).complaint
    discarded = dfo.run("held", "discard", "leg-statuses", "1", "--json")
    assert discarded.stdout.strip().isprintable() and discarded.json["discarded"][0]["value"] == "\x1b[2J\x9b"
    assert dfo.run("held", "replay", "leg-statuses", "--dead", "--json").json["due"] == [2]
    with python.start("statuses.py") as running:
        running.wait_for("Held as dead")
        assert "handled=0" in running.finish(signal.SIGTERM).stdout
    [still_held] = dfo.run("held", "list", "leg-statuses", "--json").json["held"]
    assert still_held["attempts"] == 2 and "schemaVersion" in still_held["reason"]


def test_the_manuals_publisher_delivers_before_it_returns(dfo, monkeypatch):
    for name, value in dfo.variables.items():
        monkeypatch.setenv(name, value)
    for _ in range(2):
        run_snippet(MANUAL, "Publishing events of your own")
    assert len((dfo.folder / "out" / "risk.leg-statuses.jsonl").read_bytes().splitlines()) == 300


def test_the_manuals_test_passes():
    assert run_snippet(MANUAL, "Testing a consumer")["consumer"].tally.repeats == 1
