import subprocess
import sys
import threading

import pytest

from dfo_runner.feed import open_feed
from dfo_runner.settings import Settings
from dfo_sandbox.ice import Desk
from dfo_trade_engine.errors import SettingsError
from tests.snippets import run_snippet, snippets
from tests.system.commands import folder_values

PAGE = "docs/guides/embedding.md"

LEAVES_THE_PROCESS_ALONE = """
import gc, logging, signal, sys

def process():
    signals = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    return signals, logging.root.level, logging.root.handlers[:], gc.get_threshold()

sys.modules.update(dict.fromkeys(["click", "rich", "dfo_runner.cli", "dfo_sandbox", "kafka"]))  # as if not installed
before = process()
{snippet}
assert process() == before
"""


@pytest.fixture
def environment(dfo, monkeypatch):
    for name, value in dfo.variables.items():
        monkeypatch.setenv(name, value)


def test_every_example_has_a_test_here():
    assert list(snippets(PAGE)) == [
        "One poll",
        "In the background",
        "Your own client, engine and rules",
        "Your own ICE and directory",
    ]


def test_a_host_polls_with_no_command_line_and_keeps_its_logging_and_signals(dfo, faults):
    script = LEAVES_THE_PROCESS_ALONE.format(snippet=snippets(PAGE)["One poll"])
    done = subprocess.run([sys.executable, "-c", script], env=dfo.environment, capture_output=True, text=True)
    assert (done.stderr, done.stdout, faults()) == ("", "147 3\n", [])


def test_a_host_polls_on_a_thread_until_it_stops_it(environment, faults, monkeypatch):
    polled = threading.Event()
    monkeypatch.setattr("dfo_runner.feed.logger.info", lambda *_, **__: polled.set())
    names = run_snippet(PAGE, "In the background", serve=lambda: polled.wait(60))
    assert names["stop"].is_set() and names["health"].why_not_alive() is None
    assert faults() == []


def test_a_hosts_client_engine_and_rules_are_used_and_left_open(environment, dfo, book, tmp_path, monkeypatch):
    Desk(book).book_package("TARF")
    monkeypatch.delenv("DFO_DATABASE_URL")
    names = run_snippet(PAGE, "Your own client, engine and rules", database_url=dfo.variables["DFO_DATABASE_URL"])
    assert names["client"].is_closed is False and names["calls"]
    assert any(b'"tarf-not-allowed"' in value for value in folder_values(tmp_path / "out")[1])
    names["client"].close()
    names["engine"].dispose()


def test_a_host_with_its_own_ice_needs_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_snippet(PAGE, "Your own ICE and directory")["report"].published == 1


def test_an_ice_with_no_directory_is_refused(dfo):
    with (
        pytest.raises(SettingsError, match="DFO_COUNTERPARTIES_FILE"),
        open_feed(Settings(dfo.variables), ice=object()),
    ):
        pass


def test_a_csv_directory_replaces_ices(dfo, ice, book, tmp_path, faults):
    rows = [f'"{each.name}",{each.external_id or ""},{each.type}' for each in book.counterparties()]
    (tmp_path / "parties.csv").write_text("\n".join(["name,id,type", *rows]), encoding="utf-8")
    dfo.given(DFO_COUNTERPARTIES_FILE="parties.csv").run("poll")
    assert (ice.requests("GetCounterparties"), faults()) == ([], [])
