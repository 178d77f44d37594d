import json
import os
import pty
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest

from dfo_runner.feed import migrate, open_feed
from dfo_runner.settings import Settings
from dfo_sandbox.ice import Desk, Reply
from tests.system.commands import Dfo, folder_values, local_variables


def test_a_dry_run_lists_the_events_and_changes_nothing(dfo, tmp_path):
    previewed = [json.loads(line) for line in dfo.run("poll", "--dry-run", "--json").stdout.splitlines()]
    assert not (tmp_path / "out").exists()
    assert dfo.run("poll").stdout.endswith(" legs: 147 published, 3 failures opened.\n")
    sent = [json.loads(value) for values in folder_values(tmp_path / "out") for value in values]
    assert sorted(each["idempotencyKey"] for each in previewed) == sorted(each["idempotencyKey"] for each in sent)


def test_a_backfill_reads_only_its_range(dfo, tmp_path):
    dfo.run("backfill", "--from", "2023-01-01", "--to", "2024-01-01T01:00+01:00")
    updates, _ = folder_values(tmp_path / "out")
    assert {json.loads(value)["lastUpdateTime"][:4] for value in updates} == {"2023"}
    assert "--from" in dfo.run("backfill", "--from", "01/02/2023", "--to", "2024-01-01", status=2).stderr


def test_a_mass_deletion_waits_for_an_operator(dfo, book, faults):
    dfo.run("poll")
    for leg_id in book.leg_ids()[:40]:
        book.delete(leg_id)
    assert ": deleted" in dfo.run("reconcile", "--dry-run").stdout
    dfo.run("reconcile")
    assert "dfo confirm" in dfo.run("reconcile").stdout
    assert "--yes" in dfo.run("confirm", status=2).stderr
    assert "Held since" in dfo.run("confirm", typed="n\n", status=1).stdout
    assert faults() != []
    assert dfo.run("confirm", "--yes", "--json").json["deleted"] > 30
    assert faults() == []
    assert dfo.run("confirm").stdout == "The brake holds nothing.\n"


def test_a_lost_database_is_restored_and_a_lost_topic_republished(dfo, book, tmp_path, faults):
    dfo.run("poll")
    (tmp_path / "out" / "ebury.dfo.ice-trade-updates.jsonl").unlink()
    assert "dfo republish" in dfo.run("poll", status=1).complaint
    assert dfo.run("republish").stdout == "Sent 150 messages.\n"

    dfo = dfo.given(DFO_DATABASE_URL=f"sqlite:///{tmp_path / 'new.sqlite'}")
    migrate(Settings(dfo.variables))
    Desk(book).amend()
    assert "dfo restore" in dfo.run("poll", status=1).complaint
    assert dfo.run("restore", "--json").json["active_legs"] == 147
    assert dfo.run("poll", "--json").json["published"] == 1
    assert faults() == []


def test_a_held_lease_is_no_error_for_a_poll_and_operators_wait_for_it(dfo, faults):
    with open_feed(Settings(dfo.variables)) as feed, ExitStack() as holding:
        holding.enter_context(feed.repo.lease())
        assert "holds the lease" in dfo.run("poll").stdout
        assert "lease" in dfo.run("reconcile", "--wait", "0", status=1).complaint
        with dfo.start("reconcile") as waiting:
            waiting.wait_for("Waiting up to 120 s")
            holding.close()
            assert waiting.finish().status == 0
    assert faults() == []


def test_a_run_outlasts_a_failed_poll_and_sees_later_edits(dfo, ice, book, faults):
    ice.script("SearchTrades", Reply.html_page(), times=3)
    with dfo.given(DFO_POLL_INTERVAL_SECONDS="0.1").start("run") as run:
        run.wait_for("Trying again")
        run.wait_for("147 published")
        Desk(book).amend()
        run.wait_for(": 1 published")
        outcome = run.finish(signal.SIGINT)
    assert (outcome.status, faults()) == (0, [])
    assert ": 148 published, 3 failures opened." in outcome.stdout
    assert {"time", "level", "logger", "message"} <= outcome.logs[0].keys()


def test_sigterm_finishes_the_slice_in_hand_and_the_next_poll_the_rest(dfo, ice, tmp_path, faults):
    ice.quirks.latency_seconds = 0.05
    with dfo.given(DFO_POLL_SLICE_SIZE="5").start("poll", "--json") as poll:
        poll.wait_for('"job": "poll"')
        stopped = poll.finish(signal.SIGTERM)
    assert (stopped.status, stopped.json["outcome"]) == (0, "stopped")
    assert 0 < stopped.json["delivered"] == sum(map(len, folder_values(tmp_path / "out"))) < 150
    ice.quirks.latency_seconds = 0
    assert dfo.run("poll", "--json").json["delivered"] == 150 - stopped.json["delivered"]
    assert faults() == []


@pytest.mark.parametrize("throttled", [False, True], ids=["interval", "back-off"])
def test_sigterm_ends_a_wait_of_minutes(dfo, ice, throttled):
    ice.script("SearchTrades", Reply.too_many_requests(retry_after=300), times=int(throttled))
    with dfo.start("run") as run:
        run.wait_for("Trying again in 300" if throttled else "147 published")
        assert run.finish(signal.SIGTERM, within=30).status == 0


def test_the_hosts_zone_and_locale_change_no_event(dfo, tmp_path):
    outputs = []
    for zone, locale in (("UTC", "C"), ("Europe/Madrid", "es_ES.ISO-8859-1"), ("America/Los_Angeles", "C.UTF-8")):
        (folder := tmp_path / zone).mkdir(parents=True)
        there = dfo.given(**local_variables(folder), TZ=zone, LC_ALL=locale, DFO_POLL_START="2023-03-01 12:00")
        migrate(Settings(there.variables))
        there.run("poll")
        outputs.append(folder_values(folder / "out")[0])
    assert outputs[0] == outputs[1] == outputs[2] and 0 < len(outputs[0]) < 147


def test_a_terminal_gets_a_progress_bar_and_no_json(dfo):
    screen, terminal = pty.openpty()
    environment = dfo.environment | {"TERM": "xterm"}
    with subprocess.Popen([dfo.executable, "poll"], env=environment, stdout=subprocess.PIPE, stderr=terminal) as poll:
        os.close(terminal)
        drawn = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                drawn += chunk
        assert b"147 published" in poll.stdout.read()
    assert b" done" in drawn and b'"level"' not in drawn


def test_the_sandbox_prints_the_variables_that_reach_it(tmp_path):
    dfo = Dfo(tmp_path, local_variables(tmp_path))
    with dfo.start("sandbox", "ice", "--port", "0", "--legs", "50", "--pace", "600") as sandbox:
        sandbox.wait_for("Serving 50 legs")
        exported = dict(line.removeprefix("export ").split("=") for line in sandbox.stdout.read_text().splitlines())
        dfo.run("migrate")
        assert dfo.given(**exported).run("poll", "--json").json["published"] > 30
        port = exported["DFO_ICE_URL"].rpartition(":")[2]
        assert "--port" in dfo.run("sandbox", "ice", "--port", port, "--legs", "0", status=1).complaint
        stopped = sandbox.finish(signal.SIGTERM)
    assert stopped.status == 0 and len(stopped.logs) > 1
