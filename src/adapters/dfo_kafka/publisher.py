"""Publishes each run as one Kafka transaction, under an id that fences the stream's former publishers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from dfo_kafka.cluster import Cluster
from dfo_kafka.committed import committed_values
from dfo_kafka.corrections import Producer
from dfo_kafka.link import Link
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Destination, Lease, Message, Position

_SETTLE_SECONDS = 1


class KafkaPublisher:
    """An `EventPublisher` for one thread at a time. It connects on first use, and again after an error or `close`."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._cluster = Cluster(settings)
        self._producer: Link | None = None
        self._lease: Lease | None = None
        self._claimed = False

    def destination(self, topic: str) -> Destination:
        return Destination(place=f"Kafka cluster {self._cluster.id()}", partitions=len(self._cluster.leaders(topic)))

    @contextmanager
    def claim(self, lease: Lease) -> Iterator[None]:
        # The same lease needs no new producer: the one we have shut the others out, and no successor is due.
        if self._producer is None or lease != self._lease:
            self._drop_producer()
            transactional_id = self._settings.transactional_id_prefix + lease.stream
            producer = Link(self._settings, Producer, transactional_id=transactional_id)
            producer.call(Producer.init_transactions)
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
            return self._producer.call(lambda producer: _transact(producer, messages, counts))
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
            yield from committed_values(self._cluster, topic, partition, offsets, settled_by)

    def close(self) -> None:
        self._drop_producer()
        self._cluster.close()

    def _drop_producer(self) -> None:
        if self._producer is not None:
            self._producer.close()
            self._producer = None


def _transact(
    producer: Producer, messages: Sequence[Message], partition_counts: Mapping[str, int]
) -> Mapping[str, Position]:
    for topic, count in partition_counts.items():
        if len(producer.partitions_for(topic)) != count:
            raise DeliveryError(f"The number of partitions of {topic} has just changed. Nothing was sent.")
    producer.begin_transaction()
    sends = [producer.send(topic, value, key.encode()) for topic, key, value in messages]
    producer.flush()
    # Neither the flush nor the commit reports a failed send, and the commit would let the others through.
    receipts = [send.get() for send in sends]
    producer.commit_transaction()
    ends: dict[str, dict[int, int]] = {topic: {} for topic in partition_counts}
    for receipt in receipts:
        ends[receipt.topic][receipt.partition] = receipt.offset + 1
    return ends
