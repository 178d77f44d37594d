"""A consumer on the fakes, whose handler notes each event in a table of its own."""

from datetime import UTC, datetime

from attrs import frozen

from dfo_trade_engine.consuming import Consumer, Incoming, events_of, follow, held_messages
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState, InMemoryConsumerTransaction, InMemorySource
from dfo_trade_engine.testing.publisher import InMemoryBroker
from dfo_trade_engine.testing.stream import Table

STATES, STEPS = "states", "steps"


@frozen(kw_only=True)
class Note:
    schema_version: int = 1
    key: str
    version: int

    @property
    def name(self):
        return f"{self.key}{self.version}"


class Journalled(InMemoryConsumerTransaction):
    def __init__(self, tables):
        super().__init__(tables)
        self.journal = Table(tables, "journal")


def read_step(record):
    note = events_of(Note)(record).event
    return Incoming(note.key, None, note)


class Rig:
    """Events are named by key and version, as in `a1`. The topic of steps reads them as having no version."""

    def __init__(self):
        self.clock = FakeClock(datetime(2025, 1, 6, tzinfo=UTC))
        self.broker = InMemoryBroker()
        self.repo = InMemoryConsumerState(self.clock, parts=Journalled)
        self.readers = {STATES: events_of(Note), STEPS: read_step}
        self.source = InMemorySource(self.broker, self.readers)
        self.consumer = Consumer(repo=self.repo, readers=self.readers, handle=self._handle, clock=self.clock)
        self.faults = {}

    def _handle(self, events, transaction):
        for event in events:
            journal = transaction.journal.write()
            journal[len(journal)] = event.name
            transaction.outbox.append([Message("out", event.key, event.name.encode())])
            if event.name in self.faults:
                raise self.faults[event.name]

    def send(self, names, topic=STATES):
        for name in names.split():
            self.send_raw(encode(Note(key=name[0], version=int(name[1:]))), name[0], topic)

    def send_raw(self, value, key="a", topic=STATES):
        self.broker.topics.setdefault(topic, []).append(Message(topic, key, value))

    def run(self, **options):
        follow(self.consumer, self.source, once=True, **options)

    def replay(self):
        with self.repo.work() as state:
            held_messages.request_replay(state, [message.sequence for message in self.held], self.clock())

    def discard_first(self):
        with self.repo.work() as state:
            held_messages.discard(state, [self.held[0].sequence], self.clock())

    @property
    def handled(self):
        with self.repo.reading() as state:
            return " ".join(state.journal.read().values())

    @property
    def held(self):
        with self.repo.reading() as state:
            return state.held.page(0, 1_000)

    @property
    def kinds(self):
        return [message.kind for message in self.held]

    @property
    def alerts(self):
        with self.repo.reading() as state:
            return [alert.message for alert in state.alerts.all()]
