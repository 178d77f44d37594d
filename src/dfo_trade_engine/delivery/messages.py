"""What is delivered, and the records that say how far delivery has come."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from attrs import frozen

type Position = Mapping[int, int]
"""For each partition of a topic, the offset just after its last message. A partition left out is at 0."""


class Message(NamedTuple):
    topic: str
    key: str
    value: bytes
    """UTF-8 JSON on one line."""


class Versioned(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def version(self) -> int: ...


class Output(NamedTuple):
    """A `Versioned` event as it is sent."""

    key: str
    version: int
    value: bytes


class OutboxRow(NamedTuple):
    sequence: int
    message: Message


@frozen(kw_only=True)
class Lease:
    """The right to relay a stream and to change its state."""

    stream: str
    fence: int
    """Rises each time the lease is taken, so a former holder's writes can be told apart and refused."""


@frozen(kw_only=True)
class Destination:
    """Where a topic lives."""

    place: str
    """Such as `Kafka cluster <id>` or `folder <absolute path>`."""
    partitions: int


@frozen(kw_only=True)
class Binding:
    """The destination that a topic is tied to, and how much of it this database wrote."""

    destination: Destination
    position: Position
