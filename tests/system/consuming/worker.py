"""A consumer whose events have no version and whose table has no key, so that a repeat would show."""

import os
import time

from sqlalchemy import text

from dfo_runner.cli.session import command
from dfo_runner.consuming import open_consumer
from dfo_trade_engine.consuming import Incoming
from dfo_trade_engine.delivery.messages import Message

PREFIX = os.environ["DFO_KAFKA_TRANSACTIONAL_ID_PREFIX"]


def read(record):
    return Incoming(record.key.decode(), None, record)


def handle(records, transaction):
    rows = [{"number": int(record.value), "pid": os.getpid()} for record in records]
    transaction.connection.execute(text("INSERT INTO effects (number, pid) VALUES (:number, :pid)"), rows)
    transaction.outbox.append([Message(f"{PREFIX}out", record.value.decode(), record.value) for record in records])
    if transaction.connection.scalar(text("SELECT 1 FROM stalls WHERE pid = :pid"), rows[0]):
        print("Stalled.", flush=True)
        time.sleep(600)


@command
def main(session):
    with open_consumer(session.settings, f"{PREFIX}g", {f"{PREFIX}in": read}, handle, outputs=[f"{PREFIX}out"]) as each:
        each.run(stop=session.stop)


main()
