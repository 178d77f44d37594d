"""Joins the Quantum gateway to its topic, database and channel. It imports no command-line library."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

lazy from sqlalchemy import Engine

from dfo_postgres import require_migrated
from dfo_postgres.consuming import SqlConsumerState
from dfo_postgres.treasury.gateway import SqlGatewayTransaction
from dfo_quantum.folder import FolderChannel
from dfo_quantum.settings import PLACEHOLDER_LAYOUT, QuantumSettings
from dfo_runner.consuming import open_consumer
from dfo_runner.monitoring.monitor import Reading, reading
from dfo_runner.settings import Settings
from dfo_runner.settings.sources import read_text
from dfo_runner.treasury.gateway_service import Gateway
from dfo_runner.wiring import open_engine, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.treasury.gateway.file_builder import Cutter
from dfo_trade_engine.treasury.gateway.intake import read_instrument, take_in
from dfo_trade_engine.treasury.gateway.layout import Layout, parse_layout
from dfo_trade_engine.treasury.gateway.ports import Channel
from dfo_trade_engine.treasury.gateway.records import STREAMS, Mode
from dfo_trade_engine.treasury.gateway.uploading import Uploader
lazy from dfo_quantum.s3 import S3Channel
lazy from dfo_quantum.sftp import SftpChannel

_CONTEXTS = ("treasury",)


@contextmanager
def open_gateway(
    settings: Settings,
    *,
    engine: Engine | None = None,
    channel: Channel | None = None,
    clock: Clock = system_clock,
    may_move_cut_over: bool = False,
) -> Iterator[Gateway]:
    """Yield the gateway in the mode that the settings give. `channel` takes the place of theirs."""
    quantum, topic = settings.section(QuantumSettings), settings.value(Topics, "quantum_outgoing")
    cut_over = quantum.cut_over if quantum.mode == "live" else None
    cutter, stream = Cutter(layout=load_layout(settings), topic=topic, cut_over=cut_over), STREAMS[quantum.mode]
    with ExitStack() as opened:
        database = opened.enter_context(open_engine(settings, engine))
        uploader = Uploader(
            repo=SqlConsumerState(database, stream, SqlGatewayTransaction, lease_seconds=quantum.lease_seconds),
            channel=channel or opened.enter_context(open_channel(quantum)),
            cutter=cutter,
            clock=clock,
            may_move_cut_over=may_move_cut_over,
        )
        opened.callback(uploader.close)
        consumer = open_consumer(
            settings,
            stream,
            {topic: read_instrument},
            take_in,
            parts=SqlGatewayTransaction,
            contexts=_CONTEXTS,
            engine=database,
            clock=clock,
            gauges=lambda: _readings(uploader, quantum.mode),
        )
        yield Gateway(consumer=opened.enter_context(consumer), uploader=uploader, quantum=quantum)


@contextmanager
def open_gateway_state(
    settings: Settings, mode: Mode | None = None, engine: Engine | None = None
) -> Iterator[SqlConsumerState[SqlGatewayTransaction]]:
    """Yield the stored state of a mode, by default the one that the settings give."""
    with open_engine(settings, engine) as database:
        require_migrated(database, _CONTEXTS)
        yield SqlConsumerState(
            database, STREAMS[mode or settings.value(QuantumSettings, "mode")], SqlGatewayTransaction
        )


@contextmanager
def open_channel(quantum: QuantumSettings) -> Iterator[Channel]:
    if quantum.mode == "live":
        with closing(SftpChannel(quantum)) as sftp:
            yield sftp
    elif quantum.shadow_dir:
        yield FolderChannel(quantum.shadow_dir)
    else:
        with closing(S3Channel(quantum.shadow_bucket, quantum.shadow_prefix, quantum.deadline_seconds)) as s3:
            yield s3


def load_layout(settings: Settings) -> Layout:
    path = settings.value(QuantumSettings, "layout") or PLACEHOLDER_LAYOUT
    return parse_layout(read_text(path, "the file named by DFO_QUANTUM_LAYOUT"))


def _readings(uploader: Uploader, mode: Mode) -> Iterator[Reading]:
    with uploader.repo.reading() as state:
        entries = {each: state.entries.count(each) for each in ("queued", "held", "failed", "dead")}
        files = {each: state.files.count(each) for each in ("fixed", "staged", "uploaded", "failed")}
    for standing, number in entries.items():
        yield reading("dfo_quantum_instruments", "Instruments not in Quantum.", number, mode=mode, state=standing)
    for standing, number in files.items():
        yield reading("dfo_quantum_files", "Files, by how far they have come.", number, mode=mode, state=standing)
    since = uploader.untaken_since
    waited = (uploader.clock() - since).total_seconds() if since else 0
    yield reading("dfo_quantum_untaken_seconds", "The age of the oldest file in Quantum's folder.", waited, mode=mode)
