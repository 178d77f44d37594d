"""`dfo treasury entities` and `import-history`."""

from contextlib import AbstractContextManager
from pathlib import Path

import click

from dfo_files.client_history import read_client_history
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_runner import treasury as wiring
from dfo_runner.cli.options import signed
from dfo_runner.cli.output import Result
from dfo_runner.cli.services import consumed, run_verb, service_group
from dfo_runner.cli.session import Session, reporting
from dfo_runner.consuming.recovery import OutputStream, recovery_commands
from dfo_runner.settings import Settings
from dfo_runner.treasury import CONTEXT
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.treasury.entities import EntitySettings
from dfo_trade_engine.wording import count
lazy from dfo_runner.runtime.service import Service
lazy from dfo_trade_engine.consuming.consumer import Tally


def _stream(settings: Settings) -> OutputStream:
    return OutputStream(
        name=settings.section(EntitySettings).stream,
        outputs={settings.section(Topics).broker_deal_entities: BrokerDealEburyEntity},
        command=wiring.ENTITIES_COMMAND,
        parts=SqlEntitiesTransaction,
        contexts=(CONTEXT,),
    )


@run_verb(consumed)
def _run(session: Session) -> AbstractContextManager[Service[Tally]]:
    """Follow BOS's changes until stopped. The first run publishes once it has read them all."""
    return wiring.open_entities(session.settings)


entities = service_group(_run, wiring.entities_streams, **recovery_commands(_stream))


@reporting
@click.argument("file", type=click.Path(path_type=Path))
@signed
def import_history(session: Session, file: Path) -> Result:
    """FILE is CSV with client_id, branch, valid_from and, if you like, valid_to. It replaces its clients' history."""
    periods = read_client_history(file)
    clients, events = len({period.client_id for period in periods}), wiring.import_history(session.settings, periods)
    return Result(
        {"periods": len(periods), "clients": clients, "events": events},
        f"Imported {count(len(periods), 'period')} of {count(clients, 'client')}.",
        *([f"`{wiring.ENTITIES_COMMAND}` will send the {count(events, 'event')} that this gives."] if events else []),
    )
