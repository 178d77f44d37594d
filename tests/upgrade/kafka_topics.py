"""Topics on a broker, saved and restored to the offset. It uses librdkafka, and the product by default does not."""

import json
import re
from collections import defaultdict
from contextlib import closing
from itertools import groupby, zip_longest
from uuid import UUID

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec

from tests.upgrade.json_lines import read_lines, write_lines
from tools.services import Kafka

PARTITIONS = 2
_CLUSTER_ID = "dfo-stored-states-000A"
_SECONDS = 60


class StoredCluster(Kafka):
    """A new broker with the cluster id that every stored database is bound to."""

    def prepare(self):
        command = super().prepare()
        [meta] = self.folder.rglob("meta.properties")
        meta.write_text(re.sub(r"(?m)^cluster\.id=.*$", f"cluster.id={_CLUSTER_ID}", meta.read_text()))
        return command


class KafkaTopics:
    def __init__(self, servers):
        self._config = {"bootstrap.servers": servers, "log_level": 2, "retry.backoff.ms": 20}
        self._admin = AdminClient(self._config)
        self.variables = {"DFO_KAFKA_BOOTSTRAP_SERVERS": servers, "DFO_KAFKA_PARTITIONS": str(PARTITIONS)}

    def names(self):
        return sorted({topic for topic, _ in self._partitions()})

    def create(self, topic):
        _results(self._admin.create_topics([NewTopic(topic, PARTITIONS, config={"retention.ms": "-1"})]))

    def append(self, messages):
        """Write as Debezium does, with no transaction."""
        producer = Producer(self._config | {"enable.idempotence": True, "partitioner": "murmur2_random"})
        for topic, key, value in messages:
            producer.produce(topic, value, key)
        assert producer.flush(_SECONDS) == 0

    def values(self):
        return {topic: [each["value"].encode() for each in records] for topic, records in self._records().items()}

    def identities(self):
        """A broker chooses each topic's id, and cannot be told one."""
        described = _results(self._admin.describe_topics(TopicCollection(self.names())))
        return {f"id of {topic}": _as_stored(each.topic_id) for topic, each in described.items()}

    def save(self, state):
        for topic, records in self._records().items():
            write_lines(state / "topics" / f"{topic}.jsonl", records)
        configs = _results(self._admin.describe_configs([ConfigResource("topic", name) for name in self.names()]))
        own = {
            resource.name: {name: entry.value for name, entry in sorted(entries.items()) if entry.source == 1}
            for resource, entries in configs.items()
        }
        topics = {topic: {"ends": ends, "config": own[topic]} for topic, ends in self._ends().items()}
        (state / "broker.json").write_text(json.dumps({"topics": topics, "groups": self._groups()}, indent=1) + "\n")

    def restore(self, state):
        broker = json.loads((state / "broker.json").read_bytes())
        topics = broker["topics"]
        records = {topic: read_lines(state / "topics" / f"{topic}.jsonl") for topic in topics}
        wanted = [NewTopic(topic, len(each["ends"]), config=each["config"]) for topic, each in topics.items()]
        _results(self._admin.create_topics(wanted))
        self._replay(records, topics)
        for group, offsets in broker["groups"].items():
            places = [TopicPartition(topic, int(n), at) for topic, each in offsets.items() for n, at in each.items()]
            _results(self._admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, places)]))
        assert self._records() == records, "The records are not where they were."
        assert self._ends() == {topic: each["ends"] for topic, each in topics.items()}, "The topics end elsewhere."

    def _replay(self, records, topics):
        """An offset with no record was a commit marker, so the records before it go in one transaction."""
        plain, transactions = [], []
        for topic, stored in records.items():
            for partition, each in groupby(stored, lambda record: record["partition"]):
                runs = _unbroken_runs([{"topic": topic, **record} for record in each])
                if runs[-1][-1]["offset"] + 1 == topics[topic]["ends"][partition]:
                    plain += runs.pop()
                transactions.append(runs)
        producer = Producer(self._config | {"transactional.id": "stored-state"})
        producer.init_transactions(_SECONDS)
        for runs in zip_longest(*transactions, fillvalue=()):
            producer.begin_transaction()
            _produce(producer, [record for run in runs for record in run])
            producer.commit_transaction(_SECONDS)
        _produce(Producer(self._config | {"enable.idempotence": True}), plain)

    def _partitions(self):
        topics = self._admin.list_topics(timeout=_SECONDS).topics
        return sorted((name, n) for name, each in topics.items() if not name.startswith("__") for n in each.partitions)

    def _ends(self):
        wanted = {TopicPartition(*place): OffsetSpec.latest() for place in self._partitions()}
        found = _results(self._admin.list_offsets(wanted, isolation_level=IsolationLevel.READ_UNCOMMITTED))
        ends = defaultdict(list)
        for place in sorted(found, key=lambda place: (place.topic, place.partition)):
            ends[place.topic].append(found[place].offset)
        return dict(ends)

    def _groups(self):
        groups = defaultdict(lambda: defaultdict(dict))
        for group in sorted(each.group_id for each in self._admin.list_consumer_groups().result(_SECONDS).valid):
            found = _results(self._admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)]))
            for place in sorted(found[group].topic_partitions, key=lambda place: (place.topic, place.partition)):
                groups[group][place.topic][place.partition] = place.offset
        return groups

    def _records(self):
        """Return each topic's committed records, in order of partition and offset."""
        unread = set(self._partitions())
        found = {place: [] for place in sorted(unread)}
        options = {"group.id": "stored-state", "enable.auto.commit": False, "isolation.level": "read_committed"}
        with closing(Consumer(self._config | options | {"enable.partition.eof": True})) as consumer:
            consumer.assign([TopicPartition(*place, 0) for place in unread])
            while unread:
                message = consumer.poll(_SECONDS)
                assert message is not None, f"The broker did not give the end of {unread}."
                place = (message.topic(), message.partition())
                if (error := message.error()) is None:
                    found[place].append(_record(message))
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard(place)
                else:
                    raise KafkaException(error)
        records = defaultdict(list)
        for (topic, _), each in found.items():
            records[topic] += each
        return dict(records)


def _record(message):
    """Strict UTF-8 goes back to the very same bytes."""
    return {
        "partition": message.partition(),
        "offset": message.offset(),
        "key": message.key().decode(),
        "headers": [[name, value.decode()] for name, value in message.headers() or ()],
        "value": message.value().decode(),
    }


def _produce(producer, records):
    for record in records:
        headers = [tuple(header) for header in record["headers"]]
        producer.produce(record["topic"], record["value"], record["key"], record["partition"], headers=headers)
    assert producer.flush(_SECONDS) == 0


def _unbroken_runs(records):
    runs = groupby(enumerate(records), lambda pair: pair[1]["offset"] - pair[0])
    return [[record for _, record in run] for _, run in runs]


def _as_stored(topic_id):
    halves = (topic_id.get_most_significant_bits(), topic_id.get_least_significant_bits())
    return str(UUID(bytes=b"".join(half.to_bytes(8, signed=True) for half in halves)))


def _results(futures):
    return {key: future.result(_SECONDS) for key, future in futures.items()}
