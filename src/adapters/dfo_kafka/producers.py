"""The transactional producer behind a claim."""

import time
from collections.abc import Mapping, Sequence
from typing import Protocol

from kafka.partitioner import murmur2

from dfo_kafka.corrections import Producer
from dfo_kafka.link import Link
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Message, Position
lazy from dfo_kafka.confluent import ConfluentProducer


class FencedProducer(Protocol):
    """Making one fences every earlier one with its transactional id. After an error it can only be closed."""

    def transact(self, messages: Sequence[Message], partition_counts: Mapping[str, int]) -> Mapping[str, Position]:
        """Commit all of the messages or none, placing keys by the partition counts given."""

    def close(self) -> None:
        """Drop whatever is unsent."""


def open_producer(settings: KafkaSettings, transactional_id: str) -> FencedProducer:
    if settings.producer == "confluent":
        return ConfluentProducer(settings, transactional_id)
    return _PythonProducer(settings, transactional_id)


def require_partitions(topic: str, known: int, expected: int) -> None:
    if known != expected:
        raise DeliveryError(f"The number of partitions of {topic} has just changed. Nothing was sent.")


def partition_of(key: bytes, count: int) -> int:
    """Place a key as Java's client does."""
    return int(murmur2(key) & 0x7FFFFFFF) % count


class _PythonProducer:
    def __init__(self, settings: KafkaSettings, transactional_id: str) -> None:
        self._link = Link(settings, Producer, transactional_id=transactional_id)
        self._link.call(Producer.init_transactions)

    def transact(self, messages: Sequence[Message], partition_counts: Mapping[str, int]) -> Mapping[str, Position]:
        return self._link.call(lambda producer: _transact(producer, messages, partition_counts))

    def close(self) -> None:
        self._link.close()


def _transact(
    producer: Producer, messages: Sequence[Message], partition_counts: Mapping[str, int]
) -> Mapping[str, Position]:
    for topic, count in partition_counts.items():
        require_partitions(topic, len(producer.partitions_for(topic)), count)
    producer.begin_transaction()
    sends, last, now_ms = [], {}, time.time_ns() // 1_000_000
    for topic, key, value in messages:
        # The client's own partitioner gives the same answer, but sorts the topic's partitions for each message.
        partition = partition_of(raw_key := key.encode(), partition_counts[topic])
        last[topic, partition] = send = producer.send(topic, value, raw_key, None, partition, now_ms)
        sends.append(send)
    producer.flush()
    # Neither the flush nor the commit reports a failed send, and the commit would let the others through.
    for send in sends:
        if not send.succeeded():
            send.get()
    producer.commit_transaction()
    ends: dict[str, dict[int, int]] = {topic: {} for topic in partition_counts}
    for (topic, partition), send in last.items():
        ends[topic][partition] = send.get().offset + 1
    return ends
