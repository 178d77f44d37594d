"""Transaction reporting on in-memory ports and a fake clock, with reference data for every key."""

from datetime import UTC, datetime, timedelta

from attrs import evolve

from dfo_sandbox.arm import FIRM_LEI, invent_reference
from dfo_trade_engine.consuming import Consumer, Record
from dfo_trade_engine.consuming.records import Partition
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import Execution
from dfo_trade_engine.regulatory import accounting
from dfo_trade_engine.regulatory.arrivals import readers
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.going_live import go_live
from dfo_trade_engine.regulatory.intake import Intake
from dfo_trade_engine.regulatory.operator_actions import Operator
from dfo_trade_engine.regulatory.reference import Reference, ReferenceCache
from dfo_trade_engine.regulatory.sender import ArmSender
from dfo_trade_engine.regulatory.settings import RegulatorySettings
from dfo_trade_engine.regulatory.unit_of_work import ReportingContext
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.consuming import InMemoryConsumerState
from dfo_trade_engine.testing.regulatory import InMemoryArm, InMemoryReference, InMemoryReportingTransaction
from dfo_trade_engine.testing.trades import a_trade_update

START = datetime(2025, 3, 4, 8, tzinfo=UTC)
TRADE = "EBFX60418337001"
CLIENT, TRADER = ("counterparty", "EBPCLI40721"), ("trader", "LDN-FXO-1")
OPTION = ("instrument", "VANILLAOPTION/GBPUSD/2024-09-04/DELIVERY/GBP-CALL/EUROPEAN")
TRADES, FAILURES = Topics().trade_updates, Topics().ice_trade_failures


def invented(need):
    return Reference(**invent_reference(*need))


class References(dict):
    def get(self, need):
        return self[need] if need in self else invented(need)


class Rig:
    def __init__(self, *, live=True, **settings):
        self.clock = FakeClock(START)
        self.arm = InMemoryArm(self.clock)
        self.reference = InMemoryReference(References())
        self.repo = InMemoryConsumerState(self.clock, parts=InMemoryReportingTransaction)
        section = RegulatorySettings(lei=FIRM_LEI, country="GB", **settings)
        self.context = ReportingContext(repo=self.repo, settings=section, clock=self.clock)
        self.operator = Operator(context=self.context, by="compliance", why="Checked.")
        self.topics, self.events = {TRADES: [], FAILURES: []}, {}
        self.incarnation = 0
        self.restart()
        if live:
            go_live(self.operator, START - timedelta(days=1), "arm", {})

    def restart(self):
        self.cache = ReferenceCache(sources=[self.reference], clock=self.clock)
        self.enricher = Enricher(context=self.context, cache=self.cache)
        self.sender = ArmSender(context=self.context, arm=self.arm, call_time=timedelta(seconds=15))
        intake = Intake(self.enricher)
        self.consumer = Consumer(repo=self.repo, readers=readers(Topics()), handle=intake, clock=self.clock)

    def a_trade(self, key=TRADE, **changes):
        execution = Execution(time=self.clock(), trader=TRADER[1])
        return a_trade_update(key, **{"execution": execution, "last_update_time": self.clock(), **changes})

    def book(self, key=TRADE, **changes):
        self.publish(self.a_trade(key, **changes))

    def amend(self, key=TRADE, **changes):
        last = self.events[key]
        self.publish(evolve(last, version=last.version + 1, last_update_time=self.clock(), **changes))

    def publish(self, *events, topic=TRADES):
        self.events |= {event.key: event for event in events}
        self.deliver([(event.key.encode(), encode(event)) for event in events], topic)

    def deliver(self, messages, topic=TRADES):
        start = len(self.topics[topic])
        self.topics[topic] += messages
        self._consume(topic, start)

    def replay(self):
        """Read the topics from the start, with the kit's own memory of versions gone too."""
        self.incarnation += 1
        self.repo.restore({**self.repo.backup(), "versions": {}})
        for topic in self.topics:
            self._consume(topic, 0)

    def _consume(self, topic, start):
        partition = Partition(topic, str(self.incarnation), 0)
        self.consumer.consume(
            [Record(partition, at, *each) for at, each in enumerate(self.topics[topic][start:], start)]
        )

    def turn(self):
        self.enricher.turn()
        self.sender.ask()
        while self.sender.has_work() and self.sender.send():
            pass

    def run(self, seconds=120, step=10):
        for _ in range(seconds // step):
            self.turn()
            self.clock.advance(seconds=step)
        accounting.update_alerts(self.context)

    def case(self, key=TRADE):
        with self.repo.reading() as state:
            return state.cases.get([key])[key]

    def trail(self, key=TRADE):
        with self.repo.reading() as state:
            return state.trail.of(key)

    def status(self):
        return accounting.status(self.context)

    def reconcile(self):
        return accounting.reconcile(self.context, *([value for _, value in each] for each in self.topics.values()))

    @property
    def sent(self):
        return [message for _, file in self.arm.receipts for message in file.messages]
