"""Reads and alters topics with librdkafka, a client that the product does not use."""

from datetime import UTC, datetime

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions, OffsetSpec
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from tests.proof.campaign.processes import wait_until
from tests.proof.checker import Record

_SECONDS = 30
_EAGER_COMPACTION = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}


class Broker:
    def __init__(self, servers):
        self._config = {"bootstrap.servers": servers, "log_level": 0}
        self._admin = AdminClient(self._config)

    # A partition that has just been made, or whose broker has just restarted, has no leader for a moment.
    @retry(retry=retry_if_exception_type(KafkaException), stop=stop_after_delay(_SECONDS), wait=wait_fixed(0.1))
    def ends(self, topic):
        """Return each partition's high watermark, which even an aborted message moves."""
        wanted = {TopicPartition(topic, number): OffsetSpec.latest() for number in self._partitions(topic)}
        found = self._admin.list_offsets(wanted, request_timeout=_SECONDS)
        return {place.partition: answer.result().offset for place, answer in found.items()}

    def read(self, topic, isolation="read_committed"):
        """Return the whole topic, partition by partition. A transaction that stays open is an error."""
        unread, found = self.ends(topic), []
        options = {"isolation.level": isolation, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer(self._config | options | {"group.id": f"{topic}.checker", "enable.auto.commit": False})

        def has_read_all():
            for message in consumer.consume(10_000, 0.02):
                if not message.error():
                    found.append(message)
                elif message.error().code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(message.error())
                elif message.offset() >= unread.get(message.partition(), 0):
                    unread.pop(message.partition(), None)
            return not unread

        try:
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            wait_until(has_read_all, f"the end of {topic}", pause=0, seconds=_SECONDS)
        finally:
            consumer.close()
        return [_record(message) for message in sorted(found, key=lambda message: message.partition())]

    def compact_eagerly(self, topic):
        """From now on each write closes its partition's segment, and closed segments are compacted at once."""
        entries = [
            ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
            for name, value in _EAGER_COMPACTION.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self._admin.incremental_alter_configs([resource])[resource].result()

    def delete(self, topic):
        self._admin.delete_topics([topic])[topic].result()
        wait_until(lambda: not self._partitions(topic), f"{topic} to go")

    def add_partitions(self, topic, total):
        self._admin.create_partitions([NewPartitions(topic, total)])[topic].result()
        wait_until(lambda: len(self._partitions(topic)) == total, f"{topic} to grow")

    def _partitions(self, topic):
        # All are listed, since asking for one by name may create it.
        found = self._admin.list_topics(timeout=_SECONDS).topics.get(topic)
        return list(found.partitions) if found else []


def _record(message):
    return Record(message.key().decode(), message.value(), datetime.fromtimestamp(message.timestamp()[1] / 1000, UTC))
