"""`dfo treasury entities`, `import-history` and `waiting`."""

from pathlib import Path

import click
from attrs import asdict

from dfo_files.client_history import read_client_history
from dfo_postgres import require_migrated
from dfo_postgres.treasury.entities import SqlEntitiesTransaction
from dfo_postgres.treasury.waiting import longest_waits
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command, with_subcommands
from dfo_runner.consuming.held import table_of
from dfo_runner.consuming.options import once_option
from dfo_runner.consuming.recovery import OutputStream, recovery_commands
from dfo_runner.settings import Settings
from dfo_runner.treasury import entities as wiring
from dfo_runner.treasury.migrating import CONTEXT
from dfo_runner.wiring import open_engine
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.treasury.entities import EntitySettings
from dfo_trade_engine.wording import count


def _stream(settings: Settings) -> OutputStream:
    return OutputStream(
        name=settings.section(EntitySettings).stream,
        outputs={settings.section(Topics).broker_deal_entities: BrokerDealEburyEntity},
        command=wiring.COMMAND,
        parts=SqlEntitiesTransaction,
        contexts=(CONTEXT,),
    )


@command
@once_option
@json_option
def _follow(session: Session, once: bool, as_json: bool) -> None:
    """Follow BOS's changes until stopped. The first run publishes once it has read them all."""
    with wiring.open_entities(session.settings) as service:
        tally = service.run(once=once, stop=session.stop)
    handled, repeats = count(tally.handled, "change"), count(tally.repeats, "repeat")
    show(asdict(tally), f"Applied {handled}, dropped {repeats}, held {tally.held}.", as_json=as_json)


entities = with_subcommands("entities", _follow, recovery_commands(_stream))


@command
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def import_history(session: Session, file: Path, as_json: bool) -> None:
    """FILE is CSV with client_id, branch, valid_from and, if you like, valid_to. It replaces its clients' history."""
    periods = read_client_history(file)
    clients, events = len({period.client_id for period in periods}), wiring.import_history(session.settings, periods)
    show(
        {"periods": len(periods), "clients": clients, "events": events},
        f"Imported {count(len(periods), 'period')} of {count(clients, 'client')}.",
        *([f"`{wiring.COMMAND}` will send the {count(events, 'event')} that this gives."] if events else []),
        as_json=as_json,
    )


@command
@click.option("--limit", type=click.IntRange(1, 10_000), default=50, show_default=True)
@json_option
def waiting(session: Session, limit: int, as_json: bool) -> None:
    """Longest wait first. `dfo held list STREAM` has each item."""
    with open_engine(session.settings) as engine:
        require_migrated(engine, [CONTEXT])
        found = longest_waits(engine, limit + 1)
    waits, more = found[:limit], len(found) > limit
    rows = [
        (each.stream, each.waits_for, each.items, each.dead, f"{each.since:%Y-%m-%d %H:%M:%S}", each.example)
        for each in waits
    ]
    headings = ("Stream", "Waits for", "Items", "Dead", "Since (UTC)", "Such as")
    show(
        {"waiting": [asdict(each) for each in waits], "more": more},
        *(table_of(headings, rows) if rows else ["Nothing is waiting. `dfo held list` counts dead letters."]),
        *(["There are more: raise --limit."] if more else []),
        as_json=as_json,
    )
