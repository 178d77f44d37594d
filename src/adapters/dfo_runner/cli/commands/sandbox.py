"""`dfo sandbox`: stand-ins for the outside systems, on this machine's loopback."""

import logging
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import click

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import Result
from dfo_runner.cli.session import Session, command
from dfo_sandbox.ice import Book, Desk, IceServer, fill_book
from dfo_sandbox.quantum import Quantum
from dfo_trade_engine.errors import DfoError, SettingsError
lazy from dfo_sandbox.arm import ArmServer, Faults  # The other sandboxes work without the `regulatory` extra.

logger = logging.getLogger(__name__)

_SHARE = click.FloatRange(0, 1)


def _port_option[F: Callable[..., Any]](default: int) -> Callable[[F], F]:
    return click.option(
        "--port", type=click.IntRange(0, 65_535), default=default, show_default=True, help="0 takes a free one."
    )


@contextmanager
def _serving(server: IceServer | ArmServer, port: int, as_json: bool) -> Iterator[str]:
    """Print the variables to export, and yield the URL."""
    with ExitStack() as serving:
        try:
            serving.enter_context(server)
        except OSError as error:
            raise DfoError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        exports = (f"export {name}={shlex.quote(value)}" for name, value in server.variables.items())
        Result(server.variables, *exports).show(as_json=as_json)
        yield server.url


@command
@_port_option(8700)
@click.option("--legs", type=click.IntRange(0), default=2_000, show_default=True, help="The size of the book.")
@click.option("--mistakes", type=_SHARE, default=0.01, show_default=True, help="The invalid share.")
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
    with _serving(IceServer(book, port=port), port, as_json) as url:
        logger.info("Serving %d legs at %s.", len(book), url)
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


@command
@_port_option(8702)
@click.option("--limit", type=click.IntRange(1), default=1_000, show_default=True, help="Reports a minute.")
@click.option("--refused", type=_SHARE, default=0, help="The share of files that find it down.")
@click.option("--dropped", type=_SHARE, default=0, help="The share of files that it takes with no reply.")
@json_option
def arm(session: Session, port: int, limit: int, refused: float, dropped: float, as_json: bool) -> None:
    """Serve an ARM and invented reference data until stopped. Print the variables to export."""
    faults, stop = Faults(reports_per_minute=limit, refused=refused, dropped_replies=dropped), session.stop
    with _serving(ArmServer(port, faults), port, as_json):
        stop.wait()


@click.group(commands=[arm, ice, quantum])
def sandbox() -> None:
    """Its data is invented, and it listens on 127.0.0.1 only."""
