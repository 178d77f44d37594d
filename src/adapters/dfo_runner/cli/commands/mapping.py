"""`dfo map`."""

import logging
import sys
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import click

from dfo_files.counterparties import CsvDirectory
from dfo_ice.settings import IceSettings
from dfo_runner.cli.output import say, say_json
from dfo_runner.cli.session import Session, command
from dfo_runner.settings import Settings
from dfo_runner.settings.feed import CounterpartySettings
from dfo_runner.wiring import system_clock
from dfo_trade_engine import Directory, MappedLeg, MappingSettings, RawLeg, Rejection, map_leg, read_legs, to_json
from dfo_trade_engine.errors import DfoError, InputError, SettingsError
from dfo_trade_engine.feed.checking.legs import contested_ids
from dfo_trade_engine.wording import count

logger = logging.getLogger(__name__)


@command
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--zone", metavar="ZONE", help="The zone of ICE's zoneless times. Default: DFO_ICE_TIMEZONE.")
@click.option(
    "--counterparties",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file with name, id and type. Default: DFO_COUNTERPARTIES_FILE.",
)
@click.option("--json/--brief", "as_json", default=True, help="Print a line of JSON for each leg (default), or words.")
@click.option("--strict", is_flag=True, help="Exit with 1 if a leg is rejected, or two ask for one id.")
def map_file(
    session: Session, file: str, zone: str | None, counterparties: Path | None, as_json: bool, strict: bool
) -> None:
    """FILE, or - for standard input, holds a GetTrades reply, a list of legs, one leg, or JSON Lines of these."""
    settings = session.settings.section(MappingSettings, timezone=_zone(session.settings, zone))
    directory, now = _directory(session.settings, counterparties), system_clock()
    results = [map_leg(raw, directory, settings, now=now) for raw in _read(file)]
    for result in results:
        if as_json:
            say_json(to_json(result).encode())
        else:
            say(_describe(result))
    contested = contested_ids(results)
    for id_, legs in contested.items():
        names = ", ".join(str(leg.leg_id) for leg in legs)
        logger.warning("The legs %s all ask for %s. The feed would publish only one of them.", names, id_)
    rejected = sum(isinstance(result, Rejection) for result in results)
    summary = f"Read {count(len(results), 'leg')}: {len(results) - rejected:,} valid, {rejected:,} rejected."
    if strict and (rejected or contested):
        raise DfoError(summary)
    logger.info("%s", summary)


def _zone(settings: Settings, given: str | None) -> ZoneInfo:
    if given is None:
        try:
            return ZoneInfo(settings.value(IceSettings, "timezone"))
        except SettingsError as error:
            raise SettingsError(f"{error} Or pass --zone.") from None
    if given not in available_timezones() - {"localtime"}:
        raise SettingsError(f"--zone must be an IANA time zone such as Europe/London or UTC, not {given!r}.")
    return ZoneInfo(given)


def _directory(settings: Settings, given: Path | None) -> Directory:
    if (path := given or settings.section(CounterpartySettings).file) is None:
        raise SettingsError("Pass --counterparties or set DFO_COUNTERPARTIES_FILE: a CSV file with name, id and type.")
    if not (directory := Directory(CsvDirectory(path).counterparties())):
        raise InputError(f"{path} lists no counterparties, which would fail every leg.")
    return directory


def _read(file: str) -> list[RawLeg]:
    try:
        return read_legs(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read {'standard input' if file == '-' else file}. {error}") from None


def _describe(result: MappedLeg | Rejection) -> str:
    leg = f"leg {result.source.leg_id}" if result.source and result.source.leg_id is not None else "a leg"
    if isinstance(result, Rejection):
        return f"{leg} is rejected: {' '.join(each.message for each in result.violations)}"
    provider = result.ebury.liquidity_provider
    return f"{leg} is {result.id}, with {provider.name if provider else f'client {result.ebury.client_id}'}"
