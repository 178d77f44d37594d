"""Files that Quantum refuses, and what an operator decides about those and about dead letters.

An operator only leaves a request. The uploader carries it out, so that nobody else changes what is queued.
"""

import logging
from collections.abc import Collection
from datetime import datetime

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.treasury.gateway.file_builder import entries_in, instrument_of
from dfo_trade_engine.treasury.gateway.ports import GatewayTransaction
from dfo_trade_engine.treasury.gateway.records import EntryState, QxtFile

log = logging.getLogger(__name__)

FAILED_FILE = "quantum-file-failed"


def note_failures(state: GatewayTransaction, refused: Collection[str], now: datetime) -> bool:
    """Mark our files among those in `errors`. Say whether any is new."""
    failed = [file for file in state.files.named(refused) if file.state == "uploaded"]
    for file in failed:
        state.files.move(file, "failed")
        _move_entries(state, file, "filed", "failed", file.number)
        message = (
            f"Quantum refused {file.name}, and what depends on it is held. "
            f"Once the cause is put right, run `dfo treasury retry {file.name}`."
        )
        state.alerts.open(Alert(kind=FAILED_FILE, subject=file.name, message=message, since=now))
        log.error("%s", message)
    if failed:
        withdraw_fixed(state)
    return bool(failed)


def withdraw_fixed(state: GatewayTransaction) -> None:
    """Undo a file that was cut in ignorance. That is safe, since nobody may rename one that was never staged."""
    for file in state.files.in_states("fixed"):
        state.files.move(file, "withdrawn")
        _move_entries(state, file, "filed", "queued", None)


def request_retry(state: GatewayTransaction, names: Collection[str], *, entered_by_hand: bool = False) -> None:
    """Ask for the files' instruments to be sent again or, if a person has entered them, to count as imported."""
    files = {file.name: file for file in state.files.named(names)}
    for name in dict.fromkeys(names):
        if name not in files:
            raise SettingsError(f"There is no file {name!r}. `dfo treasury files` lists those that failed.")
        if files[name].state != "failed" or not state.files.move(
            files[name], "to-settle" if entered_by_hand else "to-retry"
        ):
            raise SettingsError(f"{name} is {files[name].state}. Only a failed file can be retried.")


def carry_out_requests(state: GatewayTransaction) -> bool:
    """Act on retries, replays and discards, and have all that is held judged anew. Say whether there were any."""
    files = state.files.in_states("to-retry", "to-settle")
    for file in files:
        if file.state == "to-retry":
            _requeue(state, file)
        else:
            _move_entries(state, file, "failed", "filed", file.number)
        state.files.move(file, "retried" if file.state == "to-retry" else "settled")
        state.alerts.close(FAILED_FILE, file.name)
    if released := len(files) + _drop_discarded(state) + state.entries.requeue("replayed"):
        state.entries.requeue("held")
    return bool(released)


def _requeue(state: GatewayTransaction, file: QxtFile) -> None:
    """A later change may have gone before the failure was seen. An update sent after it would be stale."""
    entries = state.entries.of_file(file)
    latest = state.entries.last_filed({entry.record for entry in entries})
    overtaken = [(entry, instrument_of(entry)) for entry in entries if latest.get(entry.record, 0) > entry.sequence]
    stale = [entry.sequence for entry, instrument in overtaken if instrument and instrument.action == "update"]
    state.entries.move(stale, "failed", "superseded", file.number)
    state.entries.move([entry.sequence for entry in entries], "failed", "queued")


def _drop_discarded(state: GatewayTransaction) -> int:
    """A replay removes the dead letter too, but in the same transaction as it stops the entry being dead."""
    dead = {entry.key: entry.sequence for entry in entries_in(state, "dead")}
    gone = dead.keys() - {message.key for message in state.held.of_keys(dead)}
    return state.entries.move([dead[key] for key in gone], "dead", "discarded")


def _move_entries(state: GatewayTransaction, file: QxtFile, old: EntryState, new: EntryState, to: int | None) -> None:
    state.entries.move([entry.sequence for entry in state.entries.of_file(file)], old, new, to)
