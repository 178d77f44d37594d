"""`dfo treasury gateway`, `files`, `retry`, `recover` and `compare`."""

import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click
from attrs import asdict

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_runner.consuming.options import once_option
from dfo_runner.settings import Settings
from dfo_runner.settings.values import parse_time
from dfo_runner.treasury.gateway_wiring import load_layout, open_gateway, open_gateway_state
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.treasury.gateway import comparing
from dfo_trade_engine.treasury.gateway.failures import request_retry
from dfo_trade_engine.treasury.gateway.records import FileState

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_UNFINISHED: tuple[FileState, ...] = ("fixed", "staged", "failed", "to-retry", "to-settle")


@command
@once_option
@click.option("--move-cut-over", is_flag=True, help="Accept a later cut-over than the one recorded.")
@json_option
def gateway(session: Session, once: bool, move_cut_over: bool, as_json: bool) -> None:
    """Write instruments to QXT files. They reach Quantum only if DFO_QUANTUM_MODE is live."""
    with open_gateway(session.settings, may_move_cut_over=move_cut_over) as opened:
        opened.run(once=once, stop=session.stop)
        mode, uploader = opened.quantum.mode, opened.uploader
        with uploader.repo.reading() as state:
            held, dead, failed = state.entries.count("held"), state.held.count("dead"), state.files.count("failed")
    show(
        {"mode": mode, "uploaded": uploader.uploaded, "failed_files": failed, "dead_letters": dead, "held": held},
        f"Files uploaded ({mode}): {uploader.uploaded:,}, to {uploader.channel.place}.",
        f"Failed files: {failed:,}. Dead letters: {dead:,}. Held behind those: {held:,}.",
        as_json=as_json,
    )


@command
@click.option("--all", "everything", is_flag=True, help="List those that need nothing more too.")
@json_option
def files(session: Session, everything: bool, as_json: bool) -> None:
    """List the gateway's files that have failed or are on their way."""
    with open_gateway_state(session.settings) as repo, repo.reading() as state:
        found = state.files.in_states(*(choices(FileState) if everything else _UNFINISHED))
    lines = [
        f"{file.name}  {file.state:9}  {format_time(file.cut_at)}  instruments: {file.instruments:,}" for file in found
    ]
    show({"files": [asdict(file) for file in found]}, *(lines or ["No files."]), as_json=as_json)


@command
@click.argument("names", nargs=-1, required=True)
@click.option("--entered-by-hand", is_flag=True, help="Send nothing again: the records are in Quantum now.")
def retry(session: Session, names: tuple[str, ...], entered_by_hand: bool) -> None:
    """Send the instruments of failed files again, in new files, and then what was held behind them."""
    with open_gateway_state(session.settings) as repo, repo.work() as state:
        request_retry(state, names, entered_by_hand=entered_by_hand)
    click.echo("The gateway will act on this at its next turn.")


@command
@json_option
def recover(session: Session, as_json: bool) -> None:
    """Teach a new or older database what the live gateway has sent, from the receipts in Quantum's folder."""
    with open_gateway(session.settings) as opened:
        restored = opened.recover(session.stop)
    show({"files": restored}, f"Files recovered: {restored:,}. The gateway can be started.", as_json=as_json)


@command
@click.argument("legacy", type=_FOLDER)
@click.option("--ours", type=_FOLDER, help="A folder of our files, in place of the shadow's in the database.")
@click.option("--from", "start", type=parse_time, metavar="TIME", help="Only the shadow's files cut since then.")
@click.option("--to", "end", type=parse_time, metavar="TIME", help="Only the shadow's files cut before then.")
@json_option
def compare(
    session: Session, legacy: Path, ours: Path | None, start: datetime | None, end: datetime | None, as_json: bool
) -> None:
    """Compare our files with those in the folder LEGACY, record by record. Exit with 1 if any differs."""
    if ours and (start or end):
        raise click.UsageError("--from and --to choose among the files in the database, so they cannot go with --ours.")
    own = _in_folder(ours) if ours else _shadowed(session.settings, start, end)
    result = comparing.compare(load_layout(session.settings), own, _in_folder(legacy))
    if not (result.matching or result.differences):
        raise InputError("Neither side has any record, so nothing was compared.")
    summary = f"Records that match: {result.matching:,}. Records that do not: {len(result.differences):,}."
    show(asdict(result), *map(_describe, result.differences), summary, as_json=as_json)
    if result.differences:
        sys.exit(1)


def _describe(difference: comparing.Difference) -> str:
    places = " and ".join(filter(None, (difference.ours, difference.legacy)))
    values = "".join(
        f"; {name}: ours {ours!r}, legacy {theirs!r}" for name, (ours, theirs) in difference.columns.items()
    )
    return f"{difference.record} {difference.kind} at {places}{values}"


def _in_folder(folder: Path) -> Iterator[comparing.Named]:
    try:
        for path in sorted(folder.iterdir()):
            if path.is_file() and not path.name.startswith("."):
                yield path.name, path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _shadowed(settings: Settings, start: datetime | None, end: datetime | None) -> Iterator[comparing.Named]:
    with open_gateway_state(settings, "shadow") as repo, repo.reading() as state:
        for file in state.files.in_states("uploaded"):
            if (start is None or file.cut_at >= start) and (end is None or file.cut_at < end):
                yield file.name, state.files.content(file)
