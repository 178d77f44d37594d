"""A gateway on SQLite or Postgres and a folder's topic, with a sandbox Quantum at the far end."""

import sqlite3
from contextlib import closing, contextmanager

from dfo_postgres.treasury.gateway import deliveries_of
from dfo_quantum.folder import FolderChannel
from dfo_quantum.settings import PLACEHOLDER_LAYOUT
from dfo_runner.settings import Settings
from dfo_runner.treasury import migrate, open_gateway, open_gateway_state
from dfo_runner.wiring import open_engine
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.testing.instruments import an_instrument
from dfo_trade_engine.treasury.gateway.failures import request_retry
from tests.system.commands import Dfo, local_variables

LIVE = {"DFO_QUANTUM_MODE": "live", "DFO_QUANTUM_CUT_OVER": "2025-01-01"}
NEVER_DIALLED = {
    "DFO_QUANTUM_HOST": "127.0.0.1",
    "DFO_QUANTUM_USERNAME": "dfo",
    "DFO_QUANTUM_PASSWORD": "unused",
    "DFO_QUANTUM_KNOWN_HOSTS": "unused",
}


def chains(count):
    """Return deal sets, each with a deal and an update to it."""
    return [
        instrument
        for number in range(count)
        for instrument in (
            an_instrument(f"dealSet:{number}"),
            an_instrument(f"fxDeal:{number}", "create", f"dealSet:{number}", fields={"amount": "1.00"}),
            an_instrument(f"fxDeal:{number}", "update", f"dealSet:{number}", fields={"amount": "2.00"}),
        )
    ]


def back_up(variables, folder):
    """Return what puts the SQLite database back as it is now."""
    live, saved = variables["DFO_DATABASE_URL"].removeprefix("sqlite:///"), folder / "backup.sqlite"

    def copy(source, target):
        with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
            one.backup(other)

    copy(live, saved)
    return lambda: copy(saved, live)


class Rig:
    """In its own process, it reaches Quantum's folder directly, in place of SFTP."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.quantum = Quantum(folder / "quantum")
        self.layout = folder / "layout.toml"
        self.layout.write_text(PLACEHOLDER_LAYOUT.read_text())
        own = {"DFO_QUANTUM_LAYOUT": str(self.layout), "DFO_QUANTUM_SHADOW_DIR": str(folder / "shadow")}
        self.variables = local_variables(folder) | own | variables
        (folder / "out").mkdir()
        migrate(self.settings)

    @property
    def settings(self):
        return Settings(self.variables)

    @property
    def dfo(self):
        return Dfo(self.folder, self.variables)

    def go_live(self, **variables):
        self.variables |= LIVE | NEVER_DIALLED | variables
        return self

    def edit_layout(self, old, new):
        assert old in self.layout.read_text()
        self.layout.write_text(self.layout.read_text().replace(old, new))

    def send(self, *messages):
        with (self.folder / "out" / f"{Topics().quantum_outgoing}.jsonl").open("ab") as topic:
            topic.writelines((each if isinstance(each, bytes) else encode(each)) + b"\n" for each in messages)

    def open(self, channel=None, **options):
        if self.variables.get("DFO_QUANTUM_MODE") == "live":
            channel = channel or FolderChannel(self.quantum.folder)
        return open_gateway(self.settings, channel=channel, **options)

    def run(self, channel=None, **options):
        with self.open(channel, **options) as gateway:
            gateway.run(once=True)

    def deliver(self, *messages):
        self.send(*messages)
        self.run()
        self.quantum.import_files()

    @contextmanager
    def state(self):
        with open_gateway_state(self.settings) as repo, repo.work() as state:
            yield state

    def retry(self, *names, **options):
        with self.state() as state:
            request_retry(state, names or [file.name for file in state.files.in_states("failed")], **options)

    def deliveries(self, *records):
        with open_engine(self.settings) as engine:
            return deliveries_of(engine, records)
