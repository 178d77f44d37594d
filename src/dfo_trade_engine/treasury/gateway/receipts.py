"""What the live gateway leaves in Quantum's folder, so that a lost or older database is noticed and can be mended.

Before a file is renamed, its receipt is written, and then an empty mark with its number. The database records the file
as staged before either, so a mark beyond what the database knows proves that the database has gone back.
"""

import re
from collections.abc import Collection
from datetime import datetime

from attrs import evolve, frozen

from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.treasury.gateway.failures import carry_out_requests, note_failures, request_retry, withdraw_fixed
from dfo_trade_engine.treasury.gateway.layout import TEMPORARY
from dfo_trade_engine.treasury.gateway.ports import Channel, GatewayTransaction
from dfo_trade_engine.treasury.gateway.records import QueueEntry, QxtFile

_MARK = re.compile(rf"\.sent-(\d+){re.escape(TEMPORARY)}")


@frozen(kw_only=True)
class Receipt:
    file: QxtFile
    previous: int
    """The number of the file that went before. A withdrawn file leaves a gap."""
    records: dict[str, str]
    """The record of each of the file's instruments, by idempotency key."""
    refused: dict[str, str]
    """The state of each earlier file that Quantum is known to have refused, by name."""
    cut_over: datetime


def receipt_of(file: QxtFile, state: GatewayTransaction, cut_over: datetime) -> Receipt:
    refused = state.files.in_states("failed", "to-retry", "to-settle", "retried", "settled")
    return Receipt(
        file=file,
        previous=state.files.last_staged(before=file.number),
        records={entry.key: entry.record for entry in state.entries.of_file(file)},
        refused={each.name: each.state for each in refused},
        cut_over=cut_over,
    )


def leave(receipt: Receipt, channel: Channel) -> None:
    number = receipt.file.number
    channel.write(_receipt_name(number), encode(receipt))
    channel.write(f".sent-{number}{TEMPORARY}", b"")
    for earlier, name in _marks(channel.names()).items():
        if earlier < number:
            channel.remove(name)


def last_sent(names: Collection[str]) -> int:
    return max(_marks(names), default=0)


def require_not_behind(state: GatewayTransaction, sent: int) -> None:
    if sent > (known := state.files.last_staged()):
        raise SettingsError(
            f"Quantum has been sent files up to number {sent}, and this database knows them only up to {known}: it is "
            "new or comes from an older backup. Nothing was sent. Run `dfo treasury gateway restore`."
        )


def read_receipt(number: int, channel: Channel) -> Receipt | None:
    content = channel.read(_receipt_name(number))
    try:
        return None if content is None else decode(content, Receipt)
    except InputError as error:
        raise SettingsError(f"{_receipt_name(number)} at {channel.place} is damaged. {error}") from None


def restore(receipt: Receipt, state: GatewayTransaction, now: datetime) -> None:
    """Record the file as staged, since its rename may not have happened. A later receipt proves that it has."""
    require_receipts_up_to(receipt.previous, state)
    for file in state.files.in_states("staged"):
        state.files.move(file, "uploaded")
    withdraw_fixed(state)
    _repeat_decisions(receipt, state, now)
    sequences = _file_entries(receipt, state)
    state.files.restore(evolve(receipt.file, first=min(sequences), last=max(sequences)))
    state.files.set_cut_over(receipt.cut_over)
    if letters := state.held.of_keys(receipt.records):
        state.held.remove([letter.sequence for letter in letters])
        update_alert(state, now)
    state.entries.requeue("held")


def require_receipts_up_to(number: int, state: GatewayTransaction) -> None:
    if number > state.files.last_staged():
        raise SettingsError(
            f"{_receipt_name(number)} is not in Quantum's folder, so what that file held is not known. "
            "Put it back, or restore a database that knows the file."
        )


def _repeat_decisions(receipt: Receipt, state: GatewayTransaction, now: datetime) -> None:
    note_failures(state, receipt.refused, now)
    carry_out_requests(state)
    for file in state.files.in_states("failed"):
        if (outcome := receipt.refused.get(file.name)) in ("retried", "settled"):
            request_retry(state, [file.name], entered_by_hand=outcome == "settled")
    carry_out_requests(state)


def _file_entries(receipt: Receipt, state: GatewayTransaction) -> list[int]:
    """One that the topic no longer holds gets an empty entry, so that it is still known if it comes again."""
    lost = sorted(receipt.records.keys() - state.entries.known(receipt.records).keys())
    places = enumerate(lost, state.entries.last_sequence() + 1)
    state.entries.add([QueueEntry(sequence, key, receipt.records[key], "", 0, b"") for sequence, key in places])
    known = state.entries.known(receipt.records).values()
    for old in {standing for _, _, standing in known}:
        state.entries.move([each for each, _, standing in known if standing == old], old, "filed", receipt.file.number)
    return [sequence for sequence, _, _ in known]


def _receipt_name(number: int) -> str:
    return f"dfo-receipts/{number}.json"


def _marks(names: Collection[str]) -> dict[int, str]:
    return {int(found[1]): name for name in names if (found := _MARK.fullmatch(name))}
