"""Publishes each run as one Kafka transaction, under an id that fences the stream's former publishers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from dfo_kafka.cluster import Cluster
from dfo_kafka.committed import committed_values
from dfo_kafka.producers import FencedProducer, open_producer
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Destination, Lease, Message, Position

_SETTLE_SECONDS = 1


class KafkaPublisher:
    """An `EventPublisher` for one thread at a time. It connects on first use, and again after an error or `close`."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._cluster = Cluster(settings)
        self._producer: FencedProducer | None = None
        self._lease: Lease | None = None
        self._claimed = False

    def destination(self, topic: str) -> Destination:
        return Destination(place=f"Kafka cluster {self._cluster.id()}", partitions=len(self._cluster.leaders(topic)))

    @contextmanager
    def claim(self, lease: Lease) -> Iterator[None]:
        # The same lease needs no new producer: the one we have shut the others out, and no successor is due.
        if self._producer is None or lease != self._lease:
            self._drop_producer()
            producer = open_producer(self._settings, self._settings.transactional_id_prefix + lease.stream)
            self._producer, self._lease = producer, lease
        self._claimed = True
        try:
            yield
        finally:
            self._claimed = False

    def publish(self, messages: Sequence[Message]) -> Mapping[str, Position]:
        if not self._claimed or self._producer is None:
            raise DeliveryError("Claim the stream before publishing to it.")
        if not messages:
            return {}
        try:
            counts = {topic: len(self._cluster.leaders(topic)) for topic in {message.topic for message in messages}}
            return self._producer.transact(messages, counts)
        except BaseException:
            self._drop_producer()
            raise

    def end(self, topic: str) -> Position:
        return self._cluster.ends(topic)

    def read(self, topic: str, after: Position) -> Iterator[bytes]:
        starts, ends = self._cluster.starts(topic), self._cluster.ends(topic)
        settled_by = time.monotonic() + _SETTLE_SECONDS
        for partition, end in ends.items():
            offsets = range(max(starts.get(partition, 0), after.get(partition, 0)), end)
            # A run's marker follows its position. Another committed run would take two more offsets.
            if len(offsets) == 1 and offsets.start == after.get(partition) != 0:
                continue
            yield from committed_values(self._cluster, topic, partition, offsets, settled_by)

    def close(self) -> None:
        self._drop_producer()
        self._cluster.close()

    def _drop_producer(self) -> None:
        if self._producer is not None:
            self._producer.close()
            self._producer = None
