"""A day in a sandbox BOS, and what reaches a sandbox Quantum."""

import logging
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attrs import asdict, define
from sqlalchemy import Engine, inspect

from dfo_demo.bos import BOS_VARIABLES, input_topics, messages_of, send
from dfo_demo.environment import DemoEnvironment
from dfo_demo.narrator import Narrator
from dfo_postgres.errors import describe, translated
from dfo_postgres.treasury.service import ledger
from dfo_runner.cli.commands.treasury.inquiry import describe_status, describe_trace
from dfo_runner.cli.output import say
from dfo_runner.runtime.service import Service
from dfo_runner.settings import Settings
from dfo_runner.treasury import (
    CONTEXT,
    migrate,
    open_entities,
    open_gateway,
    open_service,
    service_of,
    service_state,
)
from dfo_runner.wiring import migrate_context, open_engine, open_publisher
from dfo_sandbox.bos import Bos, differences, instruments, sums
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import Counterparty
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.testing.trades import a_trade_update
from dfo_trade_engine.treasury.gateway import uploading
from dfo_trade_engine.treasury.service import inquiry
from dfo_trade_engine.treasury.service.claims import Owner
from dfo_trade_engine.treasury.service.ports import ServiceTransaction
from dfo_trade_engine.wording import count

_MORNING = datetime(2024, 3, 4, 9, tzinfo=UTC)
_SUMS = ("aggregate/fee", "dealSetSpotBook", "endOfDayRecon")


def play(environment: DemoEnvironment) -> None:
    logging.getLogger(uploading.__name__).setLevel(logging.WARNING)
    clock = FakeClock(_MORNING)
    with TemporaryDirectory() as inbox:
        settings = _settings(environment, inbox)
        with open_engine(settings) as engine:
            _prepare(settings, engine)
            with (
                open_publisher(settings) as publisher,
                open_entities(settings, engine=engine, clock=clock) as entities,
                open_service(settings, engine=engine, clock=clock) as service,
                open_gateway(settings, engine=engine, clock=clock) as gateway,
            ):
                narrator = Narrator(
                    "Sandboxes stand in for BOS and Quantum. The trades are invented, and the clock runs fast."
                )
                services, repo = (entities, service, gateway), service_state(settings, engine)
                day = _Day(narrator, settings, clock, Bos(clock), publisher, services, repo, Quantum(Path(inbox)))
                ice_trade = _tell_story(day)
                _compare(day, ice_trade)
        sample = environment.file("quantum.qxt")
        sample.write_bytes(b"".join(path.read_bytes() for path in sorted(Path(inbox, "taken").iterdir())))
    say()
    say(f"Instruments:  {environment.whereabouts(settings.section(Topics).quantum_outgoing)}")
    say(f"QXT files:    {sample} (all in one, in the placeholder layout)")


def _tell_story(day: _Day) -> str:
    """Return the record of the trade from ICE."""
    bos, topics = day.bos, day.settings.section(Topics)
    client, deal_set = bos.add_client("EBPB-ES"), bos.add_deal_set()
    spot = bos.book("spot_deal", client, deal_set, 250_000)
    bos.serialise()
    day.scene("BOS reports", "A new client buys pounds. BOS owns every type, and writes a row for each.")

    day.switch(["fxDeal/brokerDeal"], "service", "The shadow files match.")
    forward, hedge = bos.book("forward_deal", client, deal_set), bos.hedge(deal_set)
    bos.allocate(hedge, forward)
    day.scene("A broker deal is early", "The service now builds broker deals. BOS has yet to report this one's trade.")
    day.trace(f"fxDeal:{hedge}")
    bos.serialise()
    day.scene("Its trade arrives", "BOS's copy of the broker deal is passed over.")

    day.switch(["fxDeal/spot"], "service", "Spots go first.")
    bos.amend(spot, rate=Decimal("1.2700"))
    day.scene("A change of owner", "The service takes over spots, and a rate is amended.")
    day.switch(["fxDeal/spot"], "bos", "A rehearsal of the way back.")
    bos.serialise()
    day.scene("And back", "BOS, which is slower, reports the same amendment.")

    option = a_trade_update(counterparty=Counterparty(role="client", id=client), last_update_time=day.clock())
    send(day.publisher, [Message(topics.trade_updates, option.id, encode(option))])
    day.scene("A trade from ICE", "The client buys an option, which BOS knows nothing of.")

    day.switch(_SUMS, "service", "Report the sums.")
    bos.add_flow(spot, "40.00", "fee")
    refund = bos.add_flow(spot, "-15.00", "fee")
    bos.serialise()
    day.clock.advance(days=1)
    day.scene("The day ends", "A fee and a refund are summed apart.")
    bos.amend(refund, amount=Decimal("-12.50"))
    bos.serialise()
    day.scene("A late correction", "Yesterday's refund was wrong.")

    bos.remove(forward)
    bos.serialise()
    day.scene("A deletion", "The forward is deleted, once its broker deal has let go of it.")
    day.show("status", lambda state: describe_status(inquiry.status(state, 5)))
    day.trace(f"fxDeal:{spot}")
    return f"FXDEAL:{option.id}"


@define
class _Day:
    narrator: Narrator
    settings: Settings
    clock: FakeClock
    bos: Bos
    publisher: EventPublisher
    services: Sequence[Service[Any]]
    repo: ConsumerRepo[ServiceTransaction]
    quantum: Quantum

    def scene(self, title: str, happening: str) -> None:
        self.narrator.announce(title, happening)
        topic = self.settings.section(Topics).quantum_outgoing
        end = self.publisher.end(topic)
        send(self.publisher, messages_of(self.bos, self.settings))
        for service in self.services:
            service.run(once=True)
        self.quantum.import_files()
        sent = [_describe(decode(value, Instrument)) for value in self.publisher.read(topic, end)]
        for line in sent or ["Nothing is sent."]:
            say(f"     {line}", fg="green" if sent else "yellow")
        self.clock.advance(minutes=5)

    def switch(self, kinds: Iterable[str], owner: Owner, why: str) -> None:
        with self.repo.work() as state:
            for kind in kinds:
                service_of(self.settings, self.clock).switch(kind, owner, state, by="the demo", why=why)
        self.clock.advance(minutes=1)

    def trace(self, record: str) -> None:
        self.show(f"trace {record}", lambda state: describe_trace(_traced(state, record)))

    def show(self, command: str, lines: Callable[[ServiceTransaction], Iterable[str]]) -> None:
        say()
        say(f"   $ dfo treasury {command}")
        with self.repo.reading() as state:
            for line in lines(state):
                say(f"     {line}", fg="cyan")


def _settings(environment: DemoEnvironment, inbox: str) -> Settings:
    variables = {f"DFO_TOPICS_{name.upper()}": environment.prefix + topic for name, topic in asdict(Topics()).items()}
    variables |= {
        "DFO_BOS_TOPIC_PREFIX": f"{environment.prefix}bos.",
        "DFO_TREASURY_START": "2024-03-01",
        "DFO_TREASURY_STREAM": f"{environment.prefix}treasury",
        "DFO_ENTITIES_STREAM": f"{environment.prefix}entities",
        "DFO_QUANTUM_SHADOW_DIR": inbox,
    }
    settings = environment.settings(BOS_VARIABLES | variables)
    for topic in (*input_topics(settings), settings.section(Topics).quantum_outgoing):
        environment.topic(topic.removeprefix(environment.prefix))
    return settings


def _prepare(settings: Settings, engine: Engine) -> None:
    with translated(engine):
        if inspect(engine).has_table(ledger.name):
            raise SettingsError(f"{describe(engine)} has treasury tables already. Give the demo one that has none.")
    migrate(settings, engine=engine)
    migrate_context(settings, CONTEXT, input_topics(settings), engine)


def _traced(state: ServiceTransaction, record: str) -> inquiry.Trace:
    if (found := inquiry.trace(state, record)) is None:
        raise DfoError(f"The service has no trace of {record}.")
    return found


def _describe(instrument: Instrument) -> str:
    shown = [
        f"{name} {instrument.fields[name]}" for name in ("branch", "credits", "debits") if name in instrument.fields
    ]
    return f"{instrument.action} {instrument.record}" + (f" ({', '.join(shown)})" if shown else "")


def _compare(day: _Day, ice_trade: str) -> None:
    found = differences(instruments(day.bos) | sums(day.bos), day.quantum)
    if ice_trade not in day.quantum.records:
        found.append(f"{ice_trade} is missing.")
    changes, files = count(len(day.quantum.imported), "change"), count(len(day.quantum.files), "file")
    well = f"Quantum imported {changes} from {files}, rejected none, and matches BOS's tables."
    day.narrator.conclude(found, well=well, badly="Quantum does not match the sandbox's books")
