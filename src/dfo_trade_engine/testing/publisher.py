"""An `EventPublisher` that keeps its topics in memory and fences as Kafka does."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from attrs import Factory, define

from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Destination, Lease, Message, Position


@define(kw_only=True)
class InMemoryBroker:
    """Topics that several publishers can share. Change a field to stage a move, a loss or a repartition."""

    place: str = "memory"
    partitions: int = 1
    """The count that is reported. Every message is kept in partition 0."""
    topics: dict[str, list[Message]] = Factory(dict)
    epochs: dict[str, int] = Factory(dict)
    """How often each stream has been claimed. Only the latest claim may publish."""


class InMemoryPublisher:
    def __init__(self, broker: InMemoryBroker | None = None) -> None:
        self.broker = broker or InMemoryBroker()
        self._claim: tuple[str, int] | None = None

    def messages(self, topic: str) -> list[Message]:
        """Return everything delivered to a topic, oldest first."""
        return list(self.broker.topics.get(topic, ()))

    def destination(self, topic: str) -> Destination:
        return Destination(place=self.broker.place, partitions=self.broker.partitions)

    @contextmanager
    def claim(self, lease: Lease) -> Iterator[None]:
        epoch = self.broker.epochs[lease.stream] = self.broker.epochs.get(lease.stream, 0) + 1
        self._claim = (lease.stream, epoch)
        try:
            yield
        finally:
            self._claim = None

    def publish(self, messages: Sequence[Message]) -> Mapping[str, Position]:
        if self._claim is None:
            raise DeliveryError("Claim the stream before publishing to it.")
        stream, epoch = self._claim
        if self.broker.epochs[stream] != epoch:
            raise DeliveryError(f"Another publisher has claimed the stream {stream}.")
        for message in messages:
            self.broker.topics.setdefault(message.topic, []).append(message)
        return {topic: self.end(topic) for topic in dict.fromkeys(message.topic for message in messages)}

    def end(self, topic: str) -> Position:
        return {0: len(self.broker.topics.get(topic, ()))}

    def read(self, topic: str, after: Position) -> Iterator[bytes]:
        for message in self.broker.topics.get(topic, [])[after.get(0, 0) :]:
            yield message.value
