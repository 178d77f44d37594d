"""`dfo treasury service`, `seed` and `switch`."""

from contextlib import AbstractContextManager
from pathlib import Path

import click
from attrs import asdict

from dfo_runner import treasury as wiring
from dfo_runner.cli.options import signature_options, signed
from dfo_runner.cli.output import Result
from dfo_runner.cli.services import consumed, recovery_verb, run_verb, service_group
from dfo_runner.cli.session import Session, reporting
from dfo_runner.settings.sources import read_text
from dfo_runner.wiring import open_migrated
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.treasury.service.claims import Owner
from dfo_trade_engine.treasury.service.seeds import read_seeds
from dfo_trade_engine.wording import count
lazy from dfo_runner.runtime.service import Service
lazy from dfo_trade_engine.consuming.consumer import Tally


@run_verb(consumed)
def _run(session: Session) -> AbstractContextManager[Service[Tally]]:
    """Follow BOS and the trade updates until stopped, and publish what Quantum must import."""
    return wiring.open_service(session.settings)


@recovery_verb
def _restore(session: Session) -> Result:
    """Teach a new or older database what the output topic holds, so that nothing is booked twice."""
    with wiring.open_service_recovery(session.settings, session.stop) as recovery:
        learnt = wiring.service_of(session.settings).restore(recovery)
    then = "Repeat any seed or switch since the backup, then start the service."
    return Result({"messages": learnt}, f"Learnt of {count(learnt, 'message')}. {then}")


@recovery_verb
def _republish(_: Session) -> Result:
    """Not possible: the service keeps each record's latest state, and not its messages."""
    raise SettingsError(
        "The treasury service cannot refill its topic. Follow 'A lost treasury topic' in docs/runbooks/recovery.md, "
        "which ends with `dfo treasury service rebind`."
    )


@recovery_verb
def _rebind(session: Session) -> Result:
    """Go on from the end of the output topic as it now stands. Nothing is sent again."""
    with wiring.open_service_recovery(session.settings, session.stop) as recovery:
        recovery.rebind_unfilled()
    return Result({"messages": 0}, "The service will go on from the end of the topic.")


service = service_group(_run, wiring.service_streams, restore=_restore, republish=_republish, rebind=_rebind)


@reporting
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@signed
def seed(session: Session, file: Path) -> Result:
    """FILE has one record on each line, such as counterparty:EBPCLI40721."""
    records, treasury = read_seeds(read_text(file, str(file))), wiring.service_of(session.settings)
    with open_migrated(session.settings, wiring.CONTEXT) as engine:
        added = treasury.seed(records, wiring.service_state(session.settings, engine))
    known = len(records) - added
    return Result({"added": added, "known": known}, f"Added {count(added, 'record')}. Known before: {known:,}.")


@reporting
@click.argument("kinds", nargs=-1, required=True)
@click.option("--to", "owner", type=click.Choice(choices(Owner)), required=True, help="The new owner.")
@signature_options
def switch(session: Session, kinds: tuple[str, ...], owner: Owner, by: str, why: str) -> Result:
    """KINDS are types or subtypes, such as dealSet or fxDeal/spot. The service can be running."""
    settings, treasury = session.settings, wiring.service_of(session.settings)
    with open_migrated(settings, wiring.CONTEXT) as engine, wiring.service_state(settings, engine).work() as state:
        made = {kind: treasury.switch(kind, owner, state, by=by, why=why) for kind in dict.fromkeys(kinds)}
    lines = [f"{kind} {'now belongs' if each else 'already belonged'} to {owner}." for kind, each in made.items()]
    return Result({"switches": [asdict(each) for each in made.values() if each]}, *lines)
