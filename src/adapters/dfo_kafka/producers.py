"""The transactional producer behind a claim."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dfo_kafka.corrections import Producer
from dfo_kafka.link import Link
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Message, Position


class FencedProducer(Protocol):
    """Making one fences every earlier one with its transactional id. After an error it can only be closed."""

    def transact(self, messages: Sequence[Message], partition_counts: Mapping[str, int]) -> Mapping[str, Position]:
        """Commit all of the messages or none, placing keys by the partition counts given."""

    def close(self) -> None:
        """Drop whatever is unsent."""


def open_producer(settings: KafkaSettings, transactional_id: str) -> FencedProducer:
    if settings.producer == "confluent":
        from dfo_kafka.confluent import ConfluentProducer

        return ConfluentProducer(settings, transactional_id)
    return _PythonProducer(settings, transactional_id)


def require_partitions(topic: str, known: int, expected: int) -> None:
    if known != expected:
        raise DeliveryError(f"The number of partitions of {topic} has just changed. Nothing was sent.")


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
    sends = [producer.send(topic, value, key.encode()) for topic, key, value in messages]
    producer.flush()
    # Neither the flush nor the commit reports a failed send, and the commit would let the others through.
    receipts = [send.get() for send in sends]
    producer.commit_transaction()
    ends: dict[str, dict[int, int]] = {topic: {} for topic in partition_counts}
    for receipt in receipts:
        ends[receipt.topic][receipt.partition] = receipt.offset + 1
    return ends
