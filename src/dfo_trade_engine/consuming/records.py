"""A message as it is read, as it is understood, and as it is held back."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Generic, Literal, NamedTuple, TypeVar

from attrs import frozen

from dfo_trade_engine.delivery.messages import Versioned
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import decode


class Partition(NamedTuple):
    topic: str
    incarnation: str
    """Differs once the topic has been made anew, so that an old position cannot skip new messages."""
    number: int


class Record(NamedTuple):
    partition: Partition
    offset: int
    key: bytes | None
    value: bytes | None


E_co = TypeVar("E_co", covariant=True)


class Incoming(NamedTuple, Generic[E_co]):  # noqa: UP046 - mypy would infer it invariant
    key: str
    """What the event is about. Keys are shared by all the topics that one consumer reads."""
    version: int | None
    """For an event that carries its key's full state. With None, every event of the key is handled, in order."""
    event: E_co


type Reader[E] = Callable[[Record], Incoming[E] | None]
"""Makes sense of a record. It returns None for one to pass over, and raises `InputError` for a bad one."""

type HoldKind = Literal["retrying", "dead", "waiting", "review"]
"""`retrying` is tried again by itself and `waiting` when what it waits for comes. The other two need a person."""


@frozen(kw_only=True)
class Held:
    """A message set aside, so that it holds back nothing but what depends on it."""

    sequence: int = 0
    """The order in which messages were first held. The store gives it."""
    key: str
    version: int | None = None
    record: Record
    kind: HoldKind
    reason: str
    waits_for: str | None = None
    since: datetime
    attempts: int = 0
    retry_at: datetime | None = None


def events_of[V: Versioned](kind: type[V]) -> Reader[V]:
    """Return the reader of a topic that holds one of our events."""
    return partial(_read_event, kind)


def _read_event[V: Versioned](kind: type[V], record: Record) -> Incoming[V]:
    if record.value is None:
        raise InputError(f"A tombstone is not a valid {kind.__name__}.")
    event = decode(record.value, kind)
    return Incoming(event.key, event.version, event)


def converted[A, B](reader: Reader[A], convert: Callable[[A], B]) -> Reader[B]:
    """Return a reader that converts each event. It can be pickled if both of its parts can."""
    return partial(_read_and_convert, reader, convert)


def _read_and_convert[A, B](reader: Reader[A], convert: Callable[[A], B], record: Record) -> Incoming[B] | None:
    incoming = reader(record)
    return incoming and Incoming(incoming.key, incoming.version, convert(incoming.event))
