"""A consumer's output. The last message of each key is kept, so that topic and database can each rebuild the other."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.delivery.messages import Message, Output, Versioned
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.codec import encode

_LARGEST_MESSAGE = 1_000_000


class Published(Protocol):
    """The last message of each key of a stream's output topics, whether or not it has left the outbox."""

    def versions(self, topic: str, keys: Collection[str]) -> Mapping[str, int]:
        """Return the versions of those of the keys that have a message."""

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]: ...

    def page(self, topic: str, after: str, limit: int) -> Sequence[Output]:
        """Return the messages of the keys after one, in order of key."""

    def save(self, topic: str, outputs: Collection[Output], replacing: Collection[str]) -> None:
        """Store one message for each key. `replacing` names those that already have one."""

    def move(self, topics: Mapping[str, str]) -> None:
        """File each topic's messages under its new name."""


class PublishingTransaction(ConsumerTransaction, Protocol):
    @property
    def published(self) -> Published: ...

    def start_over(self) -> None:
        """Forget the positions, versions, held messages and published messages, so that the input is read anew.

        A consumer with tables of its own extends this to empty those that it builds from its input.
        """


def output_of(event: Versioned) -> Output:
    return Output(event.key, event.version, encode(event))


def publish(state: PublishingTransaction, topic: str, events: Iterable[Versioned]) -> None:
    """Queue the events, in order, leaving out any that is not above the last version published of its key."""
    outputs = [event if isinstance(event, Output) else output_of(event) for event in events]
    if any(len(output.value) > _LARGEST_MESSAGE for output in outputs):
        raise InputError(f"The event would be over {_LARGEST_MESSAGE:,} bytes.")
    state.outbox.append([Message(topic, key, value) for key, _, value in keep_newer(state.published, topic, outputs)])


def keep_newer(published: Published, topic: str, outputs: Sequence[Output]) -> list[Output]:
    """Store and return the messages that are above every version of their key before them."""
    stored = published.versions(topic, {output.key for output in outputs})
    highest = dict(stored)
    newer = []
    for output in outputs:
        if output.version > highest.get(output.key, -1):
            highest[output.key] = output.version
            newer.append(output)
    latest = {output.key: output for output in newer}
    published.save(topic, latest.values(), replacing=latest.keys() & stored.keys())
    return newer
