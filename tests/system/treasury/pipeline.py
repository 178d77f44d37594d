"""A sandbox BOS, treasury reporting, the service, the gateway and a sandbox Quantum, with the topics in our hands."""

import shutil
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime

from attrs import evolve

from dfo_demo.bos import BOS_VARIABLES, messages_of
from dfo_postgres import SqlConsumerState
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_postgres.treasury.service import SqlServiceTransaction
from dfo_runner.settings import Settings
from dfo_runner.treasury import entities_readers, migrate, open_gateway, reporting_of, service_of, service_readers
from dfo_runner.wiring import open_engine
from dfo_sandbox.bos import Bos
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.consuming import Consumer
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.treasury.service import inquiry

TOPICS = Topics()
START = datetime(2024, 3, 1, tzinfo=UTC)
BUILT = (
    "dealSet",
    "fxDeal/spot",
    "fxDeal/forward",
    "fxDeal/drawdown",
    "fxDeal/brokerDeal",
    "cashFlow/payment",
    "cashFlow/fee",
)
SUMS = ("aggregate/payment", "aggregate/fee", "dealSetSpotBook", "endOfDayRecon")


def settings_in(folder, **variables):
    return Settings(
        {
            **BOS_VARIABLES,
            "DFO_DATABASE_URL": f"sqlite:///{folder / 'state.sqlite'}",
            "DFO_OUTPUT_DIR": str(folder),
            "DFO_QUANTUM_SHADOW_DIR": str(folder / "quantum"),
            "DFO_TREASURY_START": START.isoformat(),
            **variables,
        }
    )


@contextmanager
def open_pipeline(tmp_path_factory, **variables):
    migrated = tmp_path_factory.getbasetemp() / "treasury-pipeline"
    if not migrated.exists():
        migrated.mkdir()
        migrate(settings_in(migrated))
    folder = shutil.copytree(migrated, tmp_path_factory.mktemp("pipeline"), dirs_exist_ok=True)
    settings = settings_in(folder, **variables)
    with open_engine(settings) as engine:
        yield Pipeline(folder, settings, engine)


class Pipeline:
    def __init__(self, folder, settings, engine):
        self.folder, self.settings, self.engine = folder, settings, engine
        self.clock = FakeClock(datetime(2024, 3, 4, 9, tzinfo=UTC))
        self.bos = Bos(self.clock)
        self.quantum = Quantum(folder / "quantum")
        self.treasury = service_of(settings, self.clock)
        reporting = reporting_of(settings, self.clock)
        self.entities = Consumer(
            repo=SqlConsumerState(engine, "entities", SqlEntitiesTransaction),
            readers=entities_readers(settings),
            handle=reporting.handle,
            clock=self.clock,
        )
        self.service = Consumer(
            repo=SqlConsumerState(engine, "treasury", SqlServiceTransaction),
            readers=service_readers(settings),
            handle=self.treasury.handle,
            clock=self.clock,
        )
        reporting.do_what_is_due(self.entities.repo, has_read_all=lambda: True)
        self.queues = defaultdict(list)
        """What each consumer has yet to read, by consumer and partition."""
        self.past = []
        self._offset = 0

    def configure(self, **changes):
        self.treasury = evolve(self.treasury, settings=evolve(self.treasury.settings, **changes))
        self.service = evolve(self.service, handle=self.treasury.handle)

    def publish(self, topic, key, value, partition=0):
        self._offset += 1
        self.past.append((topic, key, value, partition))
        record = Record(Partition(topic, "", partition), self._offset, key.encode(), value)
        for name in ("entities", "service"):
            if topic in getattr(self, name).readers:
                self.queues[name, topic, partition].append(record)

    def publish_event(self, topic, event):
        self.publish(topic, event.key, encode(event))

    def stream(self):
        """Put BOS's changes on their topics, of two partitions each, and let a second pass."""
        for topic, key, value in messages_of(self.bos, self.settings):
            self.publish(topic, key, value, sum(key.encode()) % 2)
        self.clock.advance(seconds=1)

    def deliver(self, queues, count=None):
        """Have each consumer read the heads of some queues in one batch."""
        for name in ("entities", "service"):
            records = []
            for queue in queues:
                if queue[0] == name:
                    records += self.queues[queue][:count]
                    del self.queues[queue][:count]
            getattr(self, name).consume(records)
            if name == "entities" and records:
                with self.entities.repo.work() as state:
                    rows = state.outbox.head(10_000)
                    state.outbox.remove(rows)
                for row in rows:
                    self.publish(*row.message)

    def unread(self, wanted=lambda topic: True):
        return [queue for queue, records in self.queues.items() if records and wanted(queue[1])]

    def catch_up(self, wanted=lambda topic: True):
        self.stream()
        while queues := self.unread(wanted):
            self.deliver(queues)
        self.service.replay_due()
        self.treasury.do_what_is_due(self.service.repo)

    def switch(self, kinds, owner):
        self.stream()
        with self.service.repo.work() as state:
            for kind in kinds:
                self.treasury.switch(kind, owner, state, by="treasury-ops", why="The shadow files match.")
        self.clock.advance(seconds=1)
        self.treasury.do_what_is_due(self.service.repo)

    def seed(self, *records):
        self.treasury.seed(records, self.service.repo)

    def status(self):
        with self.service.repo.reading() as state:
            return inquiry.status(state, 20)

    def trace(self, record):
        with self.service.repo.reading() as state:
            return inquiry.trace(state, record)

    def output(self):
        with self.service.repo.reading() as state:
            return [row.message.value for row in state.outbox.head(100_000)]

    def instruments(self):
        return [decode(value, Instrument) for value in self.output()]

    def import_output(self, repeated=slice(0)):
        """Take the service's output through the gateway, with part of it sent twice as after a crash."""
        values = self.output()
        lines = [*values[: repeated.stop], *values[repeated], *values[repeated.stop :]]
        (self.folder / f"{TOPICS.quantum_outgoing}.jsonl").write_bytes(b"".join(line + b"\n" for line in lines))
        with open_gateway(self.settings, engine=self.engine, clock=self.clock) as gateway:
            gateway.run(once=True)
        self.quantum.import_files()
