"""Joins treasury's three processes to their topics, the database and Quantum. It imports no command-line library."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from threading import Event as Stop

from attrs import evolve
from sqlalchemy import Engine

from dfo_debezium import BosSettings, Table, changes_of
from dfo_debezium import bos as tables
from dfo_postgres import SqlConsumerState
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_postgres.treasury.gateway import SqlGatewayTransaction
from dfo_postgres.treasury.service import SqlServiceTransaction
from dfo_quantum.folder import FolderChannel
from dfo_quantum.settings import PLACEHOLDER_LAYOUT, QuantumSettings
from dfo_runner.consuming import open_consumer, open_recovery
from dfo_runner.looping import when_lease_is_free
from dfo_runner.monitoring.readings import gateway_readings, treasury_readings
from dfo_runner.runtime.service import Service
from dfo_runner.runtime.tasks import Task, grown_by
from dfo_runner.settings import Settings
from dfo_runner.settings.sources import read_text
from dfo_runner.wiring import migrate_context, open_engine, open_migrated, open_publisher, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.records import Reader
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.treasury.entities import BranchPeriod, EntitySettings
from dfo_trade_engine.treasury.entities.recording import every_change, trade_columns
from dfo_trade_engine.treasury.entities.reporting import Reporting
from dfo_trade_engine.treasury.gateway.file_builder import FileBuilder
from dfo_trade_engine.treasury.gateway.intake import read_instrument, take_in
from dfo_trade_engine.treasury.gateway.layout import Layout, parse_layout
from dfo_trade_engine.treasury.gateway.ports import Channel
from dfo_trade_engine.treasury.gateway.records import STREAMS, Mode
from dfo_trade_engine.treasury.gateway.uploading import Uploader
from dfo_trade_engine.treasury.service.restoring import require_in_step
from dfo_trade_engine.treasury.service.serialised import serialised_rows
from dfo_trade_engine.treasury.service.service import Event, TreasuryService, own_events
from dfo_trade_engine.treasury.service.settings import Input, ServiceSettings
lazy from dfo_quantum.s3 import S3Channel
lazy from dfo_quantum.sftp import SftpChannel

CONTEXT = "treasury"
ENTITIES_COMMAND, SERVICE_COMMAND = "dfo treasury entities", "dfo treasury service"

_BACKLOG = 5_000
"""So many new instruments start an upload before it is due."""


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade the tables and the output topics, and return the topics created. Safe to repeat."""
    topics = settings.section(Topics)
    return migrate_context(settings, CONTEXT, [topics.broker_deal_entities, topics.quantum_outgoing], engine)


def entities_streams(settings: Settings) -> tuple[str, str]:
    """Return its own stream, and that of the deals that wait."""
    return (stream := settings.value(EntitySettings, "stream")), f"{stream}.waiting"


def service_streams(settings: Settings) -> tuple[str, str]:
    """Return its own stream, and that of its gate."""
    return (stream := settings.value(ServiceSettings, "stream")), f"{stream}.gate"


def open_entities(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> AbstractContextManager[Service[Tally]]:
    reporting = reporting_of(settings, clock)
    return open_consumer(
        settings,
        reporting.settings.stream,
        entities_readers(settings),
        reporting.handle,
        outputs=[reporting.topic],
        parts=SqlEntitiesTransaction,
        contexts=[CONTEXT],
        engine=engine,
        clock=clock,
        command=ENTITIES_COMMAND,
        timed=lambda repo, _, has_read_all: reporting.do_what_is_due(repo, has_read_all),
    )


def import_history(settings: Settings, periods: Collection[BranchPeriod], *, engine: Engine | None = None) -> int:
    """Return the number of events queued, which the running service, or its next run, sends."""
    reporting = reporting_of(settings)
    with (
        open_migrated(settings, CONTEXT, engine=engine) as database,
        SqlConsumerState(database, reporting.settings.stream, SqlEntitiesTransaction).work() as state,
    ):
        return reporting.import_history(periods, state)


def reporting_of(settings: Settings, clock: Clock = system_clock) -> Reporting:
    allocations = settings.section(BosSettings).layout(_narrowed(tables.ALLOCATIONS, ["broker_deal_id"]))
    return Reporting(
        topic=settings.section(Topics).broker_deal_entities,
        settings=settings.section(EntitySettings),
        clock=clock,
        allocation_readers={allocations.topic: changes_of(allocations)},
    )


def entities_readers(settings: Settings) -> Mapping[str, Reader[RowChange]]:
    bos = settings.section(BosSettings)
    clients = bos.layout(tables.CLIENTS)
    # A fault in a column that the rule does not use must not hold a broker deal back.
    trades = (_narrowed(table, trade_columns(table.name)) for table in tables.TRADES)
    layouts = map(bos.layout, (*trades, tables.BROKER_DEALS, tables.ALLOCATIONS))
    readers = {layout.topic: changes_of(layout, tombstones=True) for layout in layouts}
    return readers | {clients.topic: every_change(changes_of(clients))}


def _narrowed(table: Table, columns: Collection[str]) -> Table:
    return evolve(table, columns={name: table.columns[name] for name in columns})


@contextmanager
def open_service(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[Service[Tally]]:
    treasury = service_of(settings, clock)
    with (
        open_engine(settings, engine) as database,
        open_publisher(settings) as publisher,
        open_consumer(
            settings,
            treasury.settings.stream,
            service_readers(settings),
            treasury.handle,
            outputs=[treasury.topic],
            parts=SqlServiceTransaction,
            contexts=[CONTEXT],
            engine=database,
            clock=clock,
            command=SERVICE_COMMAND,
            gauges=partial(treasury_readings, service_state(settings, database)),
            checks=[lambda repo: require_in_step(repo, publisher, treasury.topic, SERVICE_COMMAND)],
            timed=lambda repo, should_stop, _: treasury.do_what_is_due(repo, should_stop),
        ) as service,
    ):
        yield service


def service_of(settings: Settings, clock: Clock = system_clock) -> TreasuryService:
    topic = settings.section(Topics).quantum_outgoing
    return TreasuryService(settings=settings.section(ServiceSettings), topic=topic, clock=clock)


def service_state(settings: Settings, engine: Engine) -> SqlConsumerState[SqlServiceTransaction]:
    return SqlConsumerState(engine, settings.value(ServiceSettings, "stream"), SqlServiceTransaction)


def open_service_recovery(settings: Settings, stop: Stop) -> AbstractContextManager[Recovery[SqlServiceTransaction]]:
    stream, topics = settings.value(ServiceSettings, "stream"), [settings.section(Topics).quantum_outgoing]
    return open_recovery(
        settings, stream, SqlServiceTransaction, topics, contexts=[CONTEXT], command=SERVICE_COMMAND, stop=stop
    )


def service_readers(settings: Settings) -> dict[str, Reader[Event]]:
    bos, topics = settings.section(BosSettings), settings.section(Topics)
    serialised = evolve(bos.layout(tables.SERIALISED_INSTRUMENTS), topic=topics.bos_instruments)
    layouts = map(bos.layout, (tables.DEAL_SETS, *tables.TRADES_IN_SETS, tables.CASH_FLOWS))
    inputs: Mapping[Input, Mapping[str, Reader[Event]]] = {
        "bos-instruments": {serialised.topic: serialised_rows(changes_of(serialised))},
        "bos-changes": {layout.topic: changes_of(layout) for layout in layouts},
        "broker-deals": {topics.broker_deal_entities: own_events(BrokerDealEburyEntity)},
        "ice-trades": {
            topics.trade_updates: own_events(TradeUpdate),
            topics.ice_trade_failures: own_events(IceTradeFailure),
        },
    }
    chosen = settings.section(ServiceSettings).inputs
    return {topic: reader for name in chosen for topic, reader in inputs[name].items()}


@contextmanager
def open_gateway(
    settings: Settings,
    *,
    engine: Engine | None = None,
    channel: Channel | None = None,
    clock: Clock = system_clock,
    may_move_cut_over: bool = False,
    uploads: bool = True,
) -> Iterator[Service[Uploader]]:
    """Yield the gateway in the mode that the settings give. Without `uploads`, it only reads the topic."""
    quantum, topic = settings.section(QuantumSettings), settings.value(Topics, "quantum_outgoing")
    cut_over, stream = quantum.cut_over if quantum.mode == "live" else None, STREAMS[quantum.mode]
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        uploader = Uploader(
            repo=SqlConsumerState(database, stream, SqlGatewayTransaction, lease_seconds=quantum.lease_seconds),
            builder=FileBuilder(layout=load_layout(settings), topic=topic, cut_over=cut_over),
            channel=channel or opened.enter_context(open_channel(quantum)),
            clock=clock,
            may_move_cut_over=may_move_cut_over,
        )
        opened.callback(uploader.close)
        intake = opened.enter_context(
            open_consumer(
                settings,
                stream,
                {topic: read_instrument},
                take_in,
                parts=SqlGatewayTransaction,
                contexts=[CONTEXT],
                engine=database,
                clock=clock,
                gauges=partial(gateway_readings, uploader, quantum.mode),
            )
        )
        upload = Task(
            turn=lambda turn: uploader.turn(turn.should_stop, turn.piece_done),
            interval_seconds=quantum.interval_seconds,
            wake_when=grown_by(_BACKLOG, lambda: intake.result().handled),
            let_go=uploader.close,
        )

        def finish(stop: Stop) -> None:
            # The lease may be a dead process's.
            when_lease_is_free(lambda: uploader.turn(stop.is_set), quantum.lease_seconds + 1, stop)

        service = intake.giving(lambda: uploader)
        yield evolve(service, tasks=[upload], finish=finish) if uploads else service


def restore_gateway(settings: Settings, stop: Stop, *, channel: Channel | None = None) -> int:
    """Bring a new or older database up to what Quantum was sent, and send nothing. Return how many files."""
    if settings.value(QuantumSettings, "mode") != "live":
        raise SettingsError("Only the live gateway has anything to restore, and DFO_QUANTUM_MODE is not live.")
    with open_gateway(settings, channel=channel, uploads=False) as intake:
        uploader = intake.run(once=True, stop=stop)
        if stop.is_set():
            raise DfoError("Stopped before the end of the topic. Run it again.")
        return uploader.restore()


@contextmanager
def open_gateway_state(
    settings: Settings, mode: Mode | None = None
) -> Iterator[SqlConsumerState[SqlGatewayTransaction]]:
    """Yield the stored state of a mode, by default the one that the settings give."""
    with open_migrated(settings, CONTEXT) as engine:
        yield SqlConsumerState(engine, STREAMS[mode or settings.value(QuantumSettings, "mode")], SqlGatewayTransaction)


def open_channel(quantum: QuantumSettings) -> AbstractContextManager[Channel]:
    if quantum.mode == "live":
        return closing(SftpChannel(quantum))
    if quantum.shadow_dir:
        return nullcontext(FolderChannel(quantum.shadow_dir))
    return closing(S3Channel(quantum.shadow_bucket, quantum.shadow_prefix, quantum.deadline_seconds))


def load_layout(settings: Settings) -> Layout:
    path = settings.value(QuantumSettings, "layout") or PLACEHOLDER_LAYOUT
    return parse_layout(read_text(path, "the file named by DFO_QUANTUM_LAYOUT"))
