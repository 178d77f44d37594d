import threading

from sqlalchemy import text

from dfo_runner.consuming import open_consumer
from dfo_runner.runtime import tasks
from dfo_runner.settings import Settings
from dfo_trade_engine.consuming import Incoming
from dfo_trade_engine.delivery.messages import Message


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
