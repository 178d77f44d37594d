"""The treasury service, wired from settings. It imports no command-line library."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from attrs import evolve, frozen
lazy from sqlalchemy import Engine

from dfo_debezium import BosSettings, changes_of
from dfo_debezium.bos import CASH_FLOWS, DEAL_SETS, SERIALISED_INSTRUMENTS, TRADES_IN_SETS
from dfo_postgres import require_migrated
from dfo_postgres.consuming import SqlConsumerState
from dfo_postgres.treasury.service import SqlServiceTransaction
from dfo_runner.consuming import ConsumerService, open_consumer
from dfo_runner.monitoring.monitor import Reading, reading
from dfo_runner.settings import Settings
from dfo_runner.treasury.migrating import CONTEXT
from dfo_runner.wiring import open_engine, open_publisher, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.records import Reader
from dfo_trade_engine.delivery import binding
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.treasury.service.restoring import beyond, require_in_step
from dfo_trade_engine.treasury.service.serialised import serialised_rows
from dfo_trade_engine.treasury.service.service import Event, TreasuryService, own_events
from dfo_trade_engine.treasury.service.settings import Input, ServiceSettings

COMMAND = "dfo treasury service"


@frozen
class RunningService:
    consumer: ConsumerService
    service: TreasuryService

    def run(self, *, once: bool = False, stop: threading.Event | None = None) -> Tally:
        """Like `ConsumerService.run`."""
        stopping = stop or threading.Event()
        timed = partial(self.service.do_what_is_due, self.consumer.consumer.repo, stopping.is_set)
        return self.consumer.run(once=once, stop=stopping, after_batch=timed)


def service_of(settings: Settings, clock: Clock = system_clock) -> TreasuryService:
    topic = settings.section(Topics).quantum_outgoing
    return TreasuryService(settings=settings.section(ServiceSettings), topic=topic, clock=clock)


@contextmanager
def open_service(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[RunningService]:
    service = service_of(settings, clock)
    with (
        open_engine(settings, engine) as database,
        open_consumer(
            settings,
            service.settings.stream,
            readers_of(settings),
            service.handle,
            outputs=[service.topic],
            parts=SqlServiceTransaction,
            contexts=[CONTEXT],
            engine=database,
            clock=clock,
            command=COMMAND,
            gauges=lambda: _readings(settings, database),
        ) as consumer,
        open_publisher(settings) as publisher,
    ):

        def check() -> None:
            consumer.check()
            require_in_step(consumer.consumer.repo, publisher, service.topic, COMMAND)

        yield RunningService(evolve(consumer, check=check), service)


@contextmanager
def open_service_state(
    settings: Settings, engine: Engine | None = None
) -> Iterator[SqlConsumerState[SqlServiceTransaction]]:
    with open_engine(settings, engine) as database:
        require_migrated(database, [CONTEXT])
        yield SqlConsumerState(database, settings.value(ServiceSettings, "stream"), SqlServiceTransaction)


def accept_topic(settings: Settings) -> None:
    """Go on from the end of the output topic now configured, whatever it holds. Nothing is sent again."""
    with _rebinding(settings) as (topic, _, state):
        bound = state.outbox.bindings()
        if bound and bound.keys() != {topic} and state.outbox.head(1):
            raise SettingsError("Instruments are queued for the old topic. Run the service with its name once more.")


def restore_from_topic(settings: Settings) -> int:
    """Bring a new or older database up to the output topic. Return how many of its messages were not known."""
    with _rebinding(settings) as (topic, publisher, state):
        values = beyond(state.outbox.bindings(), publisher, topic, COMMAND)
        # At once, since what one message frees at the gate may be among the later ones.
        sent = {each.idempotency_key: each for each in (decode(value, Instrument) for value in values)}
        return service_of(settings).restore(list(sent.values()), state)


@contextmanager
def _rebinding(settings: Settings) -> Iterator[tuple[str, EventPublisher, SqlServiceTransaction]]:
    """Shut every other writer out and, once the block is over, own all that the output topic holds."""
    topic = settings.section(Topics).quantum_outgoing
    with open_service_state(settings) as repo, open_publisher(settings) as publisher, repo.lease() as lease:
        if lease is None:
            raise LeaseHeldError(f"Another process holds the lease. Stop `{COMMAND}` first.")
        with publisher.claim(lease), repo.transaction(lease) as state:
            yield topic, publisher, state
            state.outbox.bind(binding.as_they_stand(publisher, binding.destinations(publisher, [topic])))


def readers_of(settings: Settings) -> dict[str, Reader[Event]]:
    bos, topics = settings.section(BosSettings), settings.section(Topics)
    serialised = evolve(bos.layout(SERIALISED_INSTRUMENTS), topic=topics.bos_instruments)
    tables = map(bos.layout, (DEAL_SETS, *TRADES_IN_SETS, CASH_FLOWS))
    inputs: Mapping[Input, Mapping[str, Reader[Event]]] = {
        "bos-instruments": {serialised.topic: serialised_rows(changes_of(serialised))},
        "bos-changes": {layout.topic: changes_of(layout) for layout in tables},
        "broker-deals": {topics.broker_deal_entities: own_events(BrokerDealEburyEntity)},
        "ice-trades": {
            topics.trade_updates: own_events(TradeUpdate),
            topics.ice_trade_failures: own_events(IceTradeFailure),
        },
    }
    chosen = settings.section(ServiceSettings).inputs
    return {topic: reader for name in chosen for topic, reader in inputs[name].items()}


def _readings(settings: Settings, engine: Engine) -> Iterator[Reading]:
    with open_service_state(settings, engine) as repo, repo.reading() as state:
        failures = state.failures.count()
    yield reading("dfo_treasury_trades_held_in_ice", "Legs kept from Quantum by an open ICE failure.", failures)
