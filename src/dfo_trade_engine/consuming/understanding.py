"""Puts records through their readers. It needs no state, so it can run ahead in another process."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NoReturn

from dfo_trade_engine.consuming.records import Incoming, InSteps, Reader, Record
from dfo_trade_engine.consuming.triage import Fault
from dfo_trade_engine.errors import DfoError, InputError

type Understood[E] = Incoming[E] | Fault | None

_VERSIONS = 2**63
_AT_ONCE = 200


def understand[E](readers: Mapping[str, Reader[E]], records: Sequence[Record]) -> list[Understood[E]]:
    understood: list[Understood[E]] = []
    for start in range(0, len(records), _AT_ONCE):
        for topic, run in groupby(records[start : start + _AT_ONCE], attrgetter("partition.topic")):
            understood += _read(readers.get(topic, _unread), run)
    return understood


def fault_of(error: Exception, *, may_pass: bool) -> Fault:
    """Lay the error at the message's door, unless it is an outage."""
    if isinstance(error, InputError):
        return Fault(reason=str(error), may_pass=False)
    if isinstance(error, DfoError):
        raise error
    return Fault(reason=f"{type(error).__name__}: {error}", may_pass=may_pass)


def _read[E](reader: Reader[E], records: Iterable[Record]) -> list[Understood[E]]:
    first, steps = (reader.read, reader.steps) if isinstance(reader, InSteps) else (reader, ())
    understood = _attempt(first, records)
    places = [at for at, each in enumerate(understood) if isinstance(each, Incoming)]
    events = [understood[at].event for at in places]
    for step in steps:
        events = _attempt(step, events)
    for at, event in zip(places, events, strict=True):
        key, version, _ = understood[at]
        if version is not None and not 0 <= version < _VERSIONS:
            understood[at] = Fault(reason="The version is negative or too large.", may_pass=False)
        elif steps:
            understood[at] = event if isinstance(event, Fault) else Incoming(key, version, event)
    return understood


def _attempt(step: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    """Return the result for each value, or its fault."""
    results = []
    for value in values:
        try:
            results.append(value if isinstance(value, Fault) else step(value))
        except Exception as error:  # noqa: BLE001
            results.append(fault_of(error, may_pass=False))
    return results


def _unread(record: Record) -> NoReturn:
    raise InputError(f"This consumer no longer reads {record.partition.topic}.")
