import threading

import pytest
from attrs import evolve
from sqlalchemy import text

from dfo_runner.consuming import open_consumer
from dfo_runner.runtime import tasks
from dfo_runner.runtime.tasks import Turn
from dfo_runner.settings import Settings
from dfo_trade_engine.consuming import Incoming
from dfo_trade_engine.delivery.errors import OutOfStepError
from dfo_trade_engine.delivery.messages import Message
from tests.waiting import eventually


def test_a_running_consumer_waits_out_its_database_and_its_destination(tmp_path, engine, monkeypatch, caplog):
    monkeypatch.setattr(tasks, "_FIRST_RETRY_SECONDS", 0.01)
    (tmp_path / "in.jsonl").write_bytes(b"1\n2\n")
    (blocker := tmp_path / ".risk.lock").mkdir()
    stop, out = threading.Event(), tmp_path / "out.jsonl"

    def handle(values, transaction):
        if "Trying again" not in caplog.text:
            transaction.connection.execute(text("SELECT * FROM absent"))
        transaction.outbox.append([Message("out", "key", value) for value in values])

    def after_batch():
        if "Cannot use the folder" in caplog.text and blocker.is_dir():
            blocker.rmdir()
        if out.exists():
            stop.set()

    settings, readers = Settings({"DFO_OUTPUT_DIR": str(tmp_path)}), {"in": lambda each: Incoming("", None, each.value)}
    (patience := threading.Timer(30, stop.set)).start()
    with open_consumer(settings, "risk", readers, handle, outputs=["out"], engine=engine) as service:
        tally = service.run(stop=stop, after_batch=after_batch)
    patience.cancel()
    assert (out.read_bytes(), tally.handled, tally.held) == (b"1\n2\n", 2, 0)


def copying(tmp_path, engine):
    def handle(values, transaction):
        transaction.outbox.append([Message("out", "key", value) for value in values])

    settings = Settings({"DFO_OUTPUT_DIR": str(tmp_path)})
    readers = {"in": lambda each: Incoming("", None, each.value)}
    return open_consumer(settings, "risk", readers, handle, outputs=["out"], engine=engine, monitored=False)


def test_a_run_with_nothing_to_send_still_notices_a_lost_topic(tmp_path, engine):
    (tmp_path / "in.jsonl").write_bytes(b"1\n")
    with copying(tmp_path, engine) as service:
        service.run(once=True)
    (tmp_path / "out.jsonl").unlink()
    with copying(tmp_path, engine) as service, pytest.raises(OutOfStepError):
        evolve(service, overlaps_once=False).run(once=True)  # As when the main task ends before the relay begins.


def test_nothing_more_is_decided_while_the_topic_is_out_of_step(tmp_path, engine, monkeypatch):
    monkeypatch.setattr(tasks, "_FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setattr(tasks, "_LONGEST_RETRY_SECONDS", 0.01)
    (tmp_path / "out.jsonl").write_bytes(b"0\n")
    with copying(tmp_path, engine) as service, service.in_background(threading.Event()) as health:
        eventually(lambda: health._trouble == "failing with OutOfStepError")
        (tmp_path / "in.jsonl").write_bytes(b"1\n")
        later = health.errors.total() + 20
        eventually(lambda: health.errors.total() > later)
        assert service.result().handled == 0
        (tmp_path / "out.jsonl").write_bytes(b"")
        eventually(lambda: (tmp_path / "out.jsonl").read_bytes() == b"1\n")


def test_each_run_of_a_long_relay_is_a_sign_of_life(tmp_path, engine):
    (tmp_path / "in.jsonl").write_bytes(b"1\n2\n3\n")
    with copying(tmp_path, engine) as service:
        evolve(service, tasks=(), finish=lambda stop: None).run(once=True)
        beats = []
        service.tasks[0].turn(Turn(once=False, should_stop=bool, beat=list, piece_done=lambda: beats.append(1)))
    assert len(beats) == 3  # The messages share a key, so each is a run.
