"""A morning of transaction reporting against the sandbox ARM."""

import time
from datetime import timedelta
from decimal import Decimal
from typing import Any

from attrs import Factory, define, evolve
from sqlalchemy import Engine

from dfo_demo.environment import DemoEnvironment, forget
from dfo_demo.narrator import Narrator
from dfo_postgres.regulatory import SqlReportingTransaction, tables
from dfo_postgres.transactions import transaction
from dfo_runner.cli.commands import regulatory_views as views
from dfo_runner.cli.output import say
from dfo_runner.regulatory import CONTEXT, open_reporting
from dfo_runner.runtime.service import Service
from dfo_runner.wiring import migrate_context, open_engine, open_publisher, system_clock
from dfo_sandbox.arm import ArmServer, invent_reference
from dfo_trade_engine.delivery.messages import Lease, Message
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import Counterparty, Execution, TradeUpdate
from dfo_trade_engine.regulatory import accounting
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.going_live import go_live
from dfo_trade_engine.regulatory.operator_actions import Operator
from dfo_trade_engine.regulatory.sender import ArmSender
from dfo_trade_engine.regulatory.working_off import step
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.testing.trades import a_forward, a_trade_update

_BY = "dfo demo"
_TURNS = 6
_LEFT_LIVE = 4


def play(environment: DemoEnvironment) -> None:
    clock = FakeClock(system_clock().replace(microsecond=0) - timedelta(hours=1))
    topics = [environment.topic(name) for name in (Topics().trade_updates, Topics().ice_trade_failures)]
    stream = f"{environment.prefix}regulatory"
    with ArmServer() as arm:
        settings = environment.settings(
            {
                **arm.variables,
                "DFO_REGULATORY_MODE": "live",
                "DFO_REGULATORY_STREAM": stream,
                "DFO_TOPICS_TRADE_UPDATES": topics[0],
                "DFO_TOPICS_ICE_TRADE_FAILURES": topics[1],
            }
        )
        with open_engine(settings) as engine, open_publisher(settings) as place:
            migrate_context(settings, CONTEXT, topics, engine)
            _forget_earlier_demo(engine, stream)
            with open_reporting(settings, engine=engine, clock=clock) as service:
                enricher, sender = service.result()
                context, intake = enricher.context, evolve(service, finish=lambda stop: None)
                go_live(Operator(context=context, by=_BY, why="A demonstration."), clock(), "127.0.0.1", {})
                narrator = Narrator("A sandbox stands in for the ARM and reference data. Everything in it is invented.")
                with place.claim(Lease(stream=f"{stream}-desk", fence=1)):
                    _tell_story(_Desk(narrator, intake, enricher, sender, place, topics[0], clock), arm)
                found = accounting.reconcile(context, place.read(topics[0], {}), place.read(topics[1], {}))
    say()
    for line in views.reconciliation_lines(found):
        say(line)
    live, differences = len(arm.register.live), [f"{key} is not accounted for." for key in found.unaccounted]
    if not live == found.trades.get("reported") == _LEFT_LIVE:
        differences.append(f"The ARM holds {live} live reports, and should hold {_LEFT_LIVE}.")
    well = f"The ARM holds {live} live reports: one for each reportable trade."
    narrator.conclude(differences, well=well, badly="The ARM does not match the trades")


def _tell_story(desk: _Desk, arm: ArmServer) -> None:
    forward = desk.book(1, product=a_forward())
    option = desk.book(2)
    desk.book(3, product=a_forward(type="spot"))
    desk.scene("A forward, an option and a spot deal")

    assert option.product.premium
    cheaper = evolve(option.product, premium=evolve(option.product.premium, amount=Decimal(3900)))
    desk.publish(evolve(option, version=2, product=cheaper))
    desk.scene("The option's premium is corrected")

    arm.faults.dropped_replies = 1
    desk.book(4)
    desk.scene("The ARM takes a file and drops its reply")
    arm.faults.dropped_replies = 0

    untimed = desk.book(5, execution=Execution(trader="LDN-FXO-1"))
    desk.scene("A trade has no execution time")
    operator = Operator(context=desk.enricher.context, by=_BY, why="From the call recording.")
    operator.correct([untimed.id], {"execution_time": untimed.last_update_time.isoformat()})
    desk.scene("A person supplies it")

    arm.register.lapsed_leis.add((invent_reference("counterparty", "EBPCLI77") or {})["id"])
    desk.book(6, counterparty=Counterparty(role="client", id="EBPCLI77"))
    desk.scene("The ARM rejects a client's LEI")
    arm.reference = lambda kind, key: invent_reference(kind, "RENEWED" if key == "EBPCLI77" else key)
    desk.scene("Reference data gets the right one")

    desk.publish(evolve(forward, version=2, status="deleted"))
    desk.scene("The forward is deleted")


@define
class _Desk:
    narrator: Narrator
    intake: Service[Any]
    enricher: Enricher
    sender: ArmSender | None
    place: EventPublisher
    topic: str
    clock: FakeClock
    _told: dict[str, int] = Factory(dict)

    def book(self, number: int, **changes: Any) -> TradeUpdate:
        execution = Execution(time=self.clock.advance(seconds=1), trader="LDN-FXO-1")
        terms: dict[str, Any] = {"execution": execution, "creation_time": self.clock(), **changes}
        return self.publish(a_trade_update(f"EBFX6041833{number}001", **terms))

    def publish(self, event: TradeUpdate) -> TradeUpdate:
        event = evolve(event, idempotency_key=f"{event.id}:{event.version}", last_update_time=self.clock())
        self.place.publish([Message(self.topic, event.id, encode(event))])
        self._told.setdefault(event.id, 0)
        return event

    def scene(self, title: str) -> None:
        self.narrator.announce(title)
        self.intake.run(once=True)
        for _ in range(_TURNS):
            step(self.enricher, self.sender)
            while self.enricher.cache.is_busy:
                time.sleep(0.01)
            self.clock.advance(seconds=10)
        with self.enricher.context.repo.reading() as state:
            for key, told in self._told.items():
                if untold := state.trail.of(key)[told:]:
                    say(f"  {key}")
                    for line in views.story(untold):
                        say(f"    {line}")
                    self._told[key] += len(untold)


def _forget_earlier_demo(engine: Engine, stream: str) -> None:
    with transaction(engine) as session:
        # A cut-over and its imported TRNs can be recorded before any topic is read, so the environment cannot see them.
        if any(each.by != _BY for each in SqlReportingTransaction(session, stream).sending.lock().go_lives):
            raise SettingsError("The database is in real use: reporting has gone live. Give the demo another.")
    forget(
        engine, stream, tables.cases, tables.facts, tables.trns, tables.waits, tables.files, tables.trail, tables.gate
    )
