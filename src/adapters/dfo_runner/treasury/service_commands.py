"""`dfo treasury service`, `seed` and `switch`."""

from itertools import batched
from pathlib import Path

import click
from attrs import asdict

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import say, show
from dfo_runner.cli.session import Session, command, with_subcommands
from dfo_runner.consuming.options import once_option
from dfo_runner.settings.sources import read_text
from dfo_runner.treasury.service import accept_topic, open_service, open_service_state, restore_from_topic, service_of
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.events.instrument import CREATION_ORDER
from dfo_trade_engine.treasury.service.claims import Owner
from dfo_trade_engine.wording import count

_SEEDED_AT_ONCE = 5_000


@command
@once_option
@json_option
def _follow(session: Session, once: bool, as_json: bool) -> None:
    """Follow BOS and the trade updates until stopped, and publish what Quantum must import."""
    with open_service(session.settings) as running:
        tally = running.run(once=once, stop=session.stop)
    read, repeats = count(tally.handled, "message"), count(tally.repeats, "repeat")
    show(asdict(tally), f"Read {read}, and dropped {repeats}. See `dfo treasury status`.", as_json=as_json)


@command
def _rebind(session: Session) -> None:
    """Go on from the end of the output topic as it now stands. Nothing is sent again."""
    accept_topic(session.settings)
    say("The service will go on from the end of the topic.")


@command
def _restore(session: Session) -> None:
    """Teach a new or older database what the output topic holds, so that nothing is booked twice."""
    learnt = restore_from_topic(session.settings)
    say(f"Learnt of {count(learnt, 'message')}. Repeat any seed or switch since the backup, then start the service.")


@command
def _refuse(_: Session) -> None:
    """Not possible: the service keeps each record's latest state, and not its messages."""
    raise SettingsError(
        "The treasury service cannot refill its topic. Follow 'A lost topic' in docs/treasury.md, "
        "which ends with `dfo treasury service rebind`."
    )


# The relay's errors name all three.
service = with_subcommands("service", _follow, {"rebind": _rebind, "restore": _restore, "republish": _refuse})


@command
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def seed(session: Session, file: Path, as_json: bool) -> None:
    """Record that Quantum already has the records in FILE: one on each line, such as counterparty:EBPCLI40721."""
    records = _records(read_text(file, str(file)))
    treasury, added = service_of(session.settings), 0
    with open_service_state(session.settings) as repo:
        for page in batched(records, _SEEDED_AT_ONCE):
            with repo.work() as state:
                added += treasury.seed(page, state)
    known = len(records) - added
    show({"added": added, "known": known}, f"Added {count(added, 'record')}. Known before: {known:,}.", as_json=as_json)


@command
@click.argument("kinds", nargs=-1, required=True)
@click.option("--to", "owner", type=click.Choice(choices(Owner)), required=True, help="The new owner.")
@click.option("--by", required=True, metavar="NAME", help="Who decided it.")
@click.option("--why", required=True, metavar="TEXT", help="The reason, for the record.")
@json_option
def switch(session: Session, kinds: tuple[str, ...], owner: Owner, by: str, why: str, as_json: bool) -> None:
    """Give KINDS, such as dealSet or fxDeal/spot, to BOS or to the service. The service can be running."""
    treasury = service_of(session.settings)
    with open_service_state(session.settings) as repo, repo.work() as state:
        made = {kind: treasury.switch(kind, owner, state, by=by, why=why) for kind in dict.fromkeys(kinds)}
    lines = [f"{kind} {'now belongs' if each else 'already belonged'} to {owner}." for kind, each in made.items()]
    show({"switches": [asdict(each) for each in made.values() if each]}, *lines, as_json=as_json)


def _records(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    for number, line in enumerate(lines, 1):
        type_, _, id_ = line.partition(":")
        if line and not (type_ in CREATION_ORDER and id_ and id_.isprintable()):
            raise InputError(f"Line {number} is not TYPE:ID, with one of {', '.join(CREATION_ORDER)}.")
    return list(dict.fromkeys(filter(None, lines)))
