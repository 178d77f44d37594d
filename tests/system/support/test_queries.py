import csv
import io
import json
import re
from uuid import uuid4

import psycopg
import pytest
from attrs import evolve
from click.testing import CliRunner
from sqlalchemy import make_url

from dfo_runner.cli.root import dfo
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.support.leg_lookup import stories
from dfo_trade_engine.support.quality import assess
from tests.snippets import snippets
from tests.system.commands import Dfo, local_variables
from tests.system.support.office import HOSTILE, MATURED, MENDED, TYPO

on_both = pytest.mark.parametrize("office", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def run(office, monkeypatch):
    """Run a command in this process, on the office's clock, with no setting but the database."""
    monkeypatch.setattr("dfo_runner.cli.session.start_logging", lambda verbose: None)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    for name in ("failures", "show", "support"):
        monkeypatch.setattr(f"dfo_runner.cli.commands.{name}.system_clock", office.clock)

    def run(*arguments, status=0):
        variables = {"DFO_DATABASE_URL": office.variables["DFO_DATABASE_URL"]}
        result = CliRunner().invoke(dfo, arguments, env=variables, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout

    return run


def holds(office, pasted):
    return [[hold.kind for hold in story.holds] for story in office.read(stories, pasted)]


def test_a_plain_migrate_is_enough(tmp_path):
    variables = local_variables(tmp_path)
    Dfo(tmp_path, variables).run("migrate")
    answer = Dfo(tmp_path, {"DFO_DATABASE_URL": variables["DFO_DATABASE_URL"]}).run("failures").stdout
    assert "No open failures." in answer and "never finished reading ICE" in answer


@pytest.mark.parametrize("office", ["postgres"], indirect=True)
def test_the_documented_grants_are_enough_to_read_and_to_snooze(office, run, tmp_path):
    office.book(7001, **TYPO)
    office.poll()
    url, role = office.variables["DFO_DATABASE_URL"], f"support_{uuid4().hex}"
    grants = snippets("docs/guides/support.md", "sql")["A database role"].replace("TO dfo_support;", f"TO {role};")
    reading, snoozing, _ = grants.split(";")
    snooze = ("failures", "7001", "--snooze", "1", "--by", "Support", "--why", "Asked")
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'trial'")
        try:
            office.variables["DFO_DATABASE_URL"] = (
                make_url(url).set(username=role, password="trial").render_as_string(False)
            )
            owner.execute(reading)
            assert "7001" in run("failures") and "held" in run("show", "7001")
            assert "1 open failure" in run("report", "--output", str(tmp_path / "report.html"))
            run(*snooze, status=1)
            owner.execute(snoozing)
            assert all("Snoozed 1" in run(*snooze) for _ in range(2))
            assert "Woke 1" in run("failures", "7001", "--wake")
        finally:
            owner.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


@on_both
def test_an_id_is_found_however_it_was_pasted(office):
    office.book(60418337001, tradeCode="EBFX12345678")
    office.book(60418337002, tradeCode="EBFX12345678", **TYPO)
    office.book(9001, tradeCode="EBFX-TBC")
    office.poll()
    first, both = [60418337001], [60418337001, 60418337002]
    expected = {
        **dict.fromkeys([" ebfx12345678001\n", '"id": "EBFX12345678001",', "EBFX12345678001:3", "12345678001"], first),
        **dict.fromkeys(["EBFX 12345678-001", "\u200b\uff25BFX12345678001\u00a0", "ICE leg 60418337001."], first),
        **dict.fromkeys(["60,418,337,001", "60418337001.0", "#60418337001", "'60418337001"], first),
        **dict.fromkeys(["EBFX12345678", "12345678", "60418337"], both),
        "EBFX12345678002": both[1:],
        "ebfx-tbc": [9001],
        "EBFX99999999": [],
        "9" * 25: [],
    }
    assert {text: [story.leg_id for story in office.read(stories, text)] for text in expected} == expected
    for text, complaint in {"6.04183E+10": "rounded", "EBFX1234567800": "not an id", "": "not an id"}.items():
        with pytest.raises(SettingsError, match=complaint):
            office.read(stories, text)


@on_both
def test_show_explains_a_failure_a_suspect_read_and_an_undelivered_event(office, run, monkeypatch):
    for leg_id in (7001, 8001, 9001):
        office.book(leg_id)
    office.poll()
    assert holds(office, "7001") == [[]]
    office.ice.edit(7001, **TYPO)
    office.ice.edit(8001, lastUpdateTime="2024-06-03 08:59:00", **MENDED)
    office.poll()
    office.ice.edit(9001, **MENDED)
    monkeypatch.setattr("dfo_trade_engine.delivery.relay.Relay.drain", lambda _: 0)
    office.poll()
    assert [holds(office, leg) for leg in ("7001", "8001", "9001")] == [[["failure"]], [["suspect"]], [["undelivered"]]]
    told = run("show", "EBFX00000007001")
    assert "Consumers stay on version 1" in told and "instrument.notional is '1,5'" in told
    assert json.loads(run("show", "9001", "--json"))["legs"][0]["updates"][0]["version"] == 2
    run("show", "5001", status=1)


def test_show_explains_a_leg_that_is_missing_and_then_held_at_the_brake(office):
    for trade in range(1, 31):
        office.book(trade * 1000 + 1)
    office.poll()
    for trade in range(1, 22):
        office.ice.delete(trade * 1000 + 1)
    office.poll(minutes=16)
    assert holds(office, "1001") == [["missing"]]
    office.poll(minutes=16)
    assert holds(office, "1001") == [["brake"]]


def test_a_contested_id_shows_both_legs(office):
    office.book(7001)
    office.poll()
    office.book(8001, tradeCode="EBFX00000007")
    office.poll()
    assert holds(office, "EBFX00000007001") == [[], ["failure"]]


@on_both
def test_the_trend_keeps_every_episode_of_a_leg(office):
    office.book(7001)
    for change in (TYPO, {}, MENDED, TYPO, MENDED, TYPO):
        office.ice.edit(7001, **change)
        office.poll()
        office.clock.advance(days=1)
    days = [(day.opened, day.closed, day.open) for day in office.read(assess).trend[-8:]]
    assert days == [(0, 0, 0), (1, 0, 1), (0, 0, 1), (0, 1, 0), (1, 0, 1), (0, 1, 0), (1, 0, 1), (0, 0, 1)]


def test_a_resolution_that_a_restore_undoes_leaves_the_trend(office):
    office.book(7001, **TYPO)
    office.poll()
    repo = office.feed.repo
    with repo.lease() as lease, repo.transaction(lease) as state:
        [failure] = state.failures.get([7001]).values()
        state.failures.save([evolve(failure, status="resolved", resolution="fixed")])
        state.failures.save([failure])
    assert [(day.opened, day.closed) for day in office.read(assess).trend[-1:]] == [(1, 0)]


def test_the_best_fix_clears_as_many_legs_as_the_report_says(office):
    office.add_client("New Ltd")
    for leg_id in (1001, 2001, 3001):
        office.book(leg_id, counterparty="New Ltd")
    office.book(4001, counterparty="New Ltd", **TYPO)
    office.book(5001, counterparty="New Ltd", tradeCode="EBFX00000001")
    office.poll()
    first = office.read(assess).steps[0]
    assert "'New Ltd' has no Ebury ID" in first.fixes[0].what
    office.directory.lines.pop()
    office.add_client("New Ltd", "EBPCLI1")
    assert office.poll().failures_resolved == first.clears == 3


@on_both
def test_failures_are_filtered_snoozed_and_woken(office, run):
    def listed(*arguments):
        return [each["tradeLegId"] for each in json.loads(run("failures", "--json", *arguments))["failures"]]

    office.book(7001, **TYPO, **MATURED)
    office.poll()
    office.clock.advance(days=2)
    office.book(8001, counterparty="Nobody Ltd", bookName="ES-CLIENTS")
    office.poll()
    assert listed() == [8001, 7001]
    assert listed("--live") == listed("--book", "es-") == listed("--counterparty", "nobody") == [8001]
    assert listed("--cause", "amount") == listed("--older-than", "1") == listed("EBFX00000007") == [7001]
    for days in ("1", "3"):
        assert "Snoozed 1 failure" in run("failures", "7001", "--snooze", days, "--by", "Desk", "--why", "Matured")
    office.clock.advance(days=2)
    assert (listed("--snoozed"), listed("--awake")) == ([7001], [8001])
    assert "by Desk: Matured" in run("show", "7001")
    assert "Woke 1 failure" in run("failures", "--wake")
    for wrong in (["--cause", "amuont"], ["7001", "--snooze", "1"], ["--snooze", "1", "--by", "a", "--why", "b"]):
        run("failures", *wrong, status=2)
    assert listed("--snoozed") == []


def test_text_from_ice_stays_text_in_terminals_and_spreadsheets(office, run, tmp_path):
    office.book(7001, counterparty=HOSTILE, bookName="-2+3", instrument__notional=" +1\x1b[2J\u202e")
    office.poll()
    for printed in (run("failures"), run("show", "7001")):
        assert "[red]" in printed and "\x1b" not in printed and "\u202e" not in printed
    sheet = run("failures", "--csv")
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(sheet), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if re.match(r"\s*[-=+@]", cell)] == []
    [row] = csv.DictReader(io.StringIO(sheet))
    assert (row["ice_leg_id"], row["book"]) == ("7001", "'-2+3")
    run("failures", "--output", str(saved := tmp_path / "failures.csv"))
    assert saved.read_text(encoding="utf-8") == "\ufeff" + sheet


def test_the_report_is_a_file_or_figures(office, run, tmp_path):
    office.book(7001, **TYPO)
    office.book(8001)
    office.poll()
    figures = json.loads(run("report", "--json", "--days", "7"))
    assert (figures["open"], figures["published"], len(figures["trend"])) == (1, 1, 7)
    run("report", "--output", str(page := tmp_path / "page.html"))
    assert "<b>50%</b>" in page.read_text(encoding="utf-8")
    run("report", "--output", str(tmp_path / "absent" / "page.html"), status=2)
