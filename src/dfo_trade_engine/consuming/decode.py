"""Puts records through their readers. It needs no state, so it can run ahead in another process."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from dfo_trade_engine.consuming.records import Incoming, Reader, Record
from dfo_trade_engine.consuming.triage import Fault
from dfo_trade_engine.errors import DfoError, InputError

type Understood[E] = Incoming[E] | Fault | None

_VERSIONS = 2**63


def understand[E](readers: Mapping[str, Reader[E]], records: Sequence[Record]) -> list[Understood[E]]:
    return [_read(readers.get(record.partition.topic, _unread), record) for record in records]


def fault_of(error: Exception, *, may_pass: bool) -> Fault:
    """Lay the error at the message's door, unless it is an outage."""
    if isinstance(error, InputError):
        return Fault(reason=str(error), may_pass=False)
    if isinstance(error, DfoError):
        raise error
    return Fault(reason=f"{type(error).__name__}: {error}", may_pass=may_pass)


def _read[E](reader: Reader[E], record: Record) -> Understood[E]:
    try:
        incoming = reader(record)
    except Exception as error:  # noqa: BLE001
        return fault_of(error, may_pass=False)
    if incoming and incoming.version is not None and not 0 <= incoming.version < _VERSIONS:
        return Fault(reason="The version is negative or too large.", may_pass=False)
    return incoming


def _unread(record: Record) -> NoReturn:
    raise InputError(f"This consumer no longer reads {record.partition.topic}.")
