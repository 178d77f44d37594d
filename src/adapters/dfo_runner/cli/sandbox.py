"""`dfo sandbox`: stand-ins for the outside systems, on this machine's loopback."""

import logging
import shlex
from contextlib import ExitStack
from pathlib import Path
from zoneinfo import available_timezones

import click

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_runner.regulatory.sandbox import arm
from dfo_sandbox.ice import Book, Desk, IceServer, fill_book
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.errors import DfoError, SettingsError

logger = logging.getLogger(__name__)


def sandbox_variables(server: IceServer) -> dict[str, str]:
    return {
        "DFO_ICE_URL": server.url,
        "DFO_ICE_USERNAME": server.username,
        "DFO_ICE_PASSWORD": server.password,
        "DFO_ICE_TIMEZONE": server.book.zone.key,
    }


@command
@click.option("--port", type=click.IntRange(0, 65_535), default=8700, show_default=True, help="0 takes a free one.")
@click.option("--legs", type=click.IntRange(0), default=2_000, show_default=True, help="The size of the book.")
@click.option("--mistakes", type=click.FloatRange(0, 1), default=0.01, show_default=True, help="The invalid share.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the book and what the desk does.")
@click.option("--zone", default="Europe/London", show_default=True, help="The zone of ICE's zoneless times.")
@click.option(
    "--pace", type=click.IntRange(0, 60_000), default=12, show_default=True, help="The desk's edits a minute, or 0."
)
@json_option
def ice(
    session: Session, port: int, legs: int, mistakes: float, seed: int, zone: str, pace: int, as_json: bool
) -> None:
    """Serve an invented book, which a desk keeps editing, until stopped. Print the variables to export."""
    if zone not in available_timezones():
        raise SettingsError(f"--zone must be an IANA time zone such as Europe/London or UTC, not {zone!r}.")
    book = Book(zone=zone)
    desk = Desk(book, seed=seed, corrections=fill_book(book, legs, seed=seed, mistakes=mistakes))
    stop = session.stop
    with ExitStack() as serving:
        try:
            server = serving.enter_context(IceServer(book, port=port))
        except OSError as error:
            raise DfoError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        variables = sandbox_variables(server)
        show(variables, *(f"export {name}={shlex.quote(value)}" for name, value in variables.items()), as_json=as_json)
        logger.info("Serving %d legs at %s.", len(book), server.url)
        while not stop.wait(60 / pace if pace else None):
            logger.info("%s", desk.step().sentence)


@command
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def quantum(session: Session, folder: Path) -> None:
    """Import the QXT files that arrive in FOLDER, and move those refused to its `errors`, until stopped."""
    stop = session.stop
    try:
        importer = Quantum(folder)
        logger.info("Watching %s.", folder)
        while not stop.wait(0.5):
            reported = len(importer.rejections)
            if importer.import_files():
                for rejection in importer.rejections[reported:]:
                    logger.warning("Refused %s at line %d. %s", *rejection)
                logger.info("Records: %d. Imported twice: %d.", len(importer.records), importer.double_imports)
    except OSError as error:
        raise DfoError(f"Cannot use {folder}: {error.strerror}.") from None


@click.group(commands=[arm, ice, quantum])
def sandbox() -> None:
    """Its data is invented, and it listens on 127.0.0.1 only."""
