"""What delivery needs from a database and from a destination."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from dfo_trade_engine.delivery.messages import Binding, Destination, Lease, Message, OutboxRow, Position


class EventPublisher(Protocol):
    """A destination. Every call has a deadline, and fails with `DeliveryError` or `SettingsError`."""

    def destination(self, topic: str) -> Destination:
        """Say where the topic lives now. Create nothing."""

    def claim(self, lease: Lease) -> AbstractContextManager[None]:
        """Shut out the stream's other publishers, and discard whatever they left half written.

        Once this is entered, nothing can land from a publisher that claimed the stream before.
        """

    def publish(self, messages: Sequence[Message]) -> Mapping[str, Position]:
        """Return, inside a claim, once every message is durable, with the new end of each partition written.

        After a `DeliveryError` any of the messages may have landed, and the stream must be claimed again.
        """

    def end(self, topic: str) -> Position:
        """Return a position that no delivered message lies beyond."""

    def read(self, topic: str, after: Position) -> Iterator[bytes]:
        """Yield the value of each message delivered beyond a position, in order within each partition.

        Stop at what was the end when reading began. Skip what is uncommitted or half written.
        """


class Outbox(Protocol):
    """The messages of one stream that are decided and not yet known to be delivered."""

    def append(self, messages: Sequence[Message]) -> None:
        """Queue the messages, in order, behind those already waiting."""

    def head(self, limit: int) -> Sequence[OutboxRow]:
        """Return the oldest rows, oldest first."""

    def last_sequence(self) -> int:
        """Return the sequence of the newest row ever appended, or 0."""

    def remove(self, rows: Sequence[OutboxRow]) -> None:
        """Remove these rows, which `head` gave as the oldest."""

    def clear(self) -> None:
        """Remove every row."""

    def bindings(self) -> Mapping[str, Binding]:
        """Return the binding of each topic: none until the stream's first use."""

    def bind(self, bindings: Mapping[str, Binding]) -> None:
        """Replace all the bindings."""


class StreamTransaction(Protocol):
    @property
    def outbox(self) -> Outbox: ...


class StreamRepo[T: StreamTransaction = StreamTransaction](Protocol):
    """The stored state of one stream. Every call has a deadline, and fails with `StorageError`."""

    def lease(self) -> AbstractContextManager[Lease | None]:
        """Take the lease, keep it alive through the block and then give it up. None if it is held."""

    def transaction(self, lease: Lease) -> AbstractContextManager[T]:
        """Commit all of the block's writes or none.

        Raise `LeaseLostError` if the lease has since been taken by another. Nobody can take it while
        the block runs, so what the block reads stays true until it commits.
        """

    def reading(self) -> AbstractContextManager[T]:
        """Read one moment's state, with no lease."""
