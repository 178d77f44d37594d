"""Treasury reporting, wired from settings. It imports no command-line library."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from attrs import evolve, frozen
lazy from sqlalchemy import Engine

from dfo_debezium import BosSettings, Table, changes_of
from dfo_debezium.bos import ALLOCATIONS, BROKER_DEALS, CLIENTS, TRADES
from dfo_postgres import SqlConsumerState, require_migrated
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_runner.consuming import ConsumerService, open_consumer
from dfo_runner.settings import Settings
from dfo_runner.treasury.migrating import CONTEXT
from dfo_runner.wiring import open_engine, system_clock
from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.records import Reader, Record
from dfo_trade_engine.consuming.triage import storable_key
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.treasury.entities import BranchPeriod, EntitySettings
from dfo_trade_engine.treasury.entities.recording import every_change, trade_columns
from dfo_trade_engine.treasury.entities.reporting import Reporting

COMMAND = "dfo treasury entities"


@frozen
class EntitiesService:
    service: ConsumerService
    reporting: Reporting

    def run(self, *, once: bool = False, stop: threading.Event | None = None) -> Tally:
        """Like `ConsumerService.run`."""
        while True:
            tally = self.service.run(once=once, stop=stop, after_batch=self._do_what_is_due)
            if (stop and stop.is_set()) or self._has_started():
                return tally

    def _has_started(self) -> bool:
        with self.service.consumer.repo.reading() as state:
            return self.reporting.has_started(state)

    def _do_what_is_due(self) -> None:
        repo = self.service.consumer.repo
        with repo.reading() as state:
            has_started, is_due = self.reporting.has_started(state), self.reporting.is_due(state)
        if not has_started and self.service.source.at_end():
            with repo.work() as state:
                self.reporting.start(state)
        elif is_due:
            with repo.work() as state:
                self.reporting.review(state)


@contextmanager
def open_entities(
    settings: Settings, *, engine: Engine | None = None, clock: Clock = system_clock
) -> Iterator[EntitiesService]:
    reporting = _reporting(settings, clock)
    with open_consumer(
        settings,
        reporting.settings.stream,
        readers_of(settings.section(BosSettings)),
        reporting.handle,
        outputs=[reporting.topic],
        parts=SqlEntitiesTransaction,
        contexts=[CONTEXT],
        engine=engine,
        clock=clock,
        command=COMMAND,
    ) as service:

        def check() -> None:
            service.check()
            # A restore may have moved the positions back since the last attempt.
            service.source.rewind()

        yield EntitiesService(evolve(service, check=check), reporting)


def import_history(settings: Settings, periods: Collection[BranchPeriod], *, engine: Engine | None = None) -> int:
    """Return the number of events queued, which the running service, or its next run, sends."""
    reporting = _reporting(settings, system_clock)
    with open_engine(settings, engine) as database:
        require_migrated(database, [CONTEXT])
        with SqlConsumerState(database, reporting.settings.stream, SqlEntitiesTransaction).work() as state:
            return reporting.import_history(periods, state)


def readers_of(bos: BosSettings) -> Mapping[str, Reader[RowChange]]:
    clients = bos.layout(CLIENTS)
    # A fault in a column that the rule does not use must not hold a broker deal back.
    trades = (_narrowed(table, trade_columns(table.name)) for table in TRADES)
    layouts = map(bos.layout, (*trades, BROKER_DEALS, ALLOCATIONS))
    readers = {layout.topic: changes_of(layout, tombstones=True) for layout in layouts}
    return readers | {clients.topic: every_change(changes_of(clients))}


def _narrowed(table: Table, columns: Collection[str]) -> Table:
    return evolve(table, columns={name: table.columns[name] for name in columns})


def _reporting(settings: Settings, clock: Clock) -> Reporting:
    allocations = settings.section(BosSettings).layout(_narrowed(ALLOCATIONS, ["broker_deal_id"]))
    read = changes_of(allocations)

    def deal_named_by(record: Record) -> str | None:
        with suppress(InputError):
            if record.partition.topic == allocations.topic and (incoming := read(record)):
                return storable_key(str(incoming.event.values.get("broker_deal_id") or "").strip())
        return None

    return Reporting(
        topic=settings.section(Topics).broker_deal_entities,
        settings=settings.section(EntitySettings),
        clock=clock,
        deal_named_by=deal_named_by,
    )
