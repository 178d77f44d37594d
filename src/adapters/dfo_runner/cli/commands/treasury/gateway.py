"""`dfo treasury gateway`, `files`, `retry` and `compare`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

import click
from attrs import asdict

from dfo_runner.cli.options import moment, signed
from dfo_runner.cli.output import Result
from dfo_runner.cli.services import recovery_verb, run_verb, service_group
from dfo_runner.cli.session import Session, reporting
from dfo_runner.settings import Settings
from dfo_runner.treasury import load_layout, open_gateway, open_gateway_state, restore_gateway
from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.treasury.gateway import comparing
from dfo_trade_engine.treasury.gateway.failures import request_retry
from dfo_trade_engine.treasury.gateway.records import STREAMS, FileState
from dfo_trade_engine.treasury.gateway.uploading import Uploader
lazy from dfo_runner.runtime.service import Service

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_UNFINISHED: tuple[FileState, ...] = ("fixed", "staged", "failed", "to-retry", "to-settle")


def _uploaded(uploader: Uploader) -> Result:
    mode = "live" if uploader.builder.cut_over else "shadow"
    with uploader.repo.reading() as state:
        held, dead, failed = state.entries.count("held"), state.held.count("dead"), state.files.count("failed")
    return Result(
        {"mode": mode, "uploaded": uploader.uploaded, "failed_files": failed, "dead_letters": dead, "held": held},
        f"Files uploaded ({mode}): {uploader.uploaded:,}, to {uploader.channel.place}.",
        f"Failed files: {failed:,}. Dead letters: {dead:,}. Held behind those: {held:,}.",
    )


@run_verb(_uploaded)
@click.option("--move-cut-over", is_flag=True, help="Accept a later cut-over than the one recorded.")
def _run(session: Session, move_cut_over: bool) -> AbstractContextManager[Service[Uploader]]:
    """Write instruments to QXT files. They reach Quantum only if DFO_QUANTUM_MODE is live."""
    return open_gateway(session.settings, may_move_cut_over=move_cut_over)


@recovery_verb
def _restore(session: Session) -> Result:
    """Teach a new or older database what the live gateway has sent, from the receipts in Quantum's folder."""
    restored = restore_gateway(session.settings, session.stop)
    return Result({"files": restored}, f"Files restored: {restored:,}. The gateway can be started.")


gateway = service_group(_run, lambda _: STREAMS.values(), restore=_restore)


@reporting
@click.option("--all", "everything", is_flag=True, help="List those that need nothing more too.")
def files(session: Session, everything: bool) -> Result:
    """They are those of the mode that DFO_QUANTUM_MODE gives."""
    with open_gateway_state(session.settings) as repo, repo.reading() as state:
        found = state.files.in_states(*(choices(FileState) if everything else _UNFINISHED))
    lines = [
        f"{file.name}  {file.state:9}  {format_time(file.cut_at)}  instruments: {file.instruments:,}" for file in found
    ]
    return Result({"files": [asdict(file) for file in found]}, *(lines or ["No files."]))


@reporting
@click.argument("names", nargs=-1, required=True)
@click.option("--entered-by-hand", is_flag=True, help="Send nothing again: the records are in Quantum now.")
@signed
def retry(session: Session, names: tuple[str, ...], entered_by_hand: bool) -> Result:
    """The instruments go in new files, followed by what was held behind them."""
    with open_gateway_state(session.settings) as repo, repo.work() as state:
        request_retry(state, names, entered_by_hand=entered_by_hand)
    return Result({"files": names}, "The gateway will act on this at its next turn.")


@reporting
@click.argument("legacy", type=_FOLDER)
@click.option("--ours", type=_FOLDER, help="A folder of our files, in place of the shadow's in the database.")
@click.option("--from", "start", type=moment, metavar="TIME", help="Only the shadow's files cut since then.")
@click.option("--to", "end", type=moment, metavar="TIME", help="Only the shadow's files cut before then.")
def compare(session: Session, legacy: Path, ours: Path | None, start: datetime | None, end: datetime | None) -> Result:
    """LEGACY is the folder of the legacy files. It exits with 1 if any record differs."""
    if ours and (start or end):
        raise click.UsageError("--from and --to choose among the files in the database, so they cannot go with --ours.")
    own = _in_folder(ours) if ours else _shadowed(session.settings, start, end)
    result = comparing.compare(load_layout(session.settings), own, _in_folder(legacy))
    if not (result.matching or result.differences):
        raise InputError("Neither side has any record, so nothing was compared.")
    summary = f"Records that match: {result.matching:,}. Records that do not: {len(result.differences):,}."
    return Result(asdict(result), *map(_describe, result.differences), summary, status=int(bool(result.differences)))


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
