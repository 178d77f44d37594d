"""Asks a cluster about its topics, and creates them. No answer is cached."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource
from kafka.protocol.consumer import FetchRequest
from kafka.record import MemoryRecords
from tenacity import Retrying, retry_if_exception, wait_exponential

from dfo_kafka.link import Link
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.errors import SettingsError

_TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_FETCH_BYTES = 2 * 1024 * 1024
_LAST_FETCH_VERSION_WITH_NAMES = 12
_KEPT_FOR_EVER = {
    "cleanup.policy": "compact",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "unclean.leader.election.enable": "false",
    # Kafka's own default, which fits the largest event. A cluster's may be lower.
    "max.message.bytes": "1048588",
}


def create_topics(settings: KafkaSettings, topics: Collection[str], ordered: Collection[str] = ()) -> list[str]:
    """Create those of the topics that are missing, and return their names. The others are left as they are.

    Any that are also in `ordered` get one partition and no compaction, so that every message keeps its place.
    """
    with closing(Cluster(settings)) as cluster:
        return [topic for topic in topics if cluster.create(topic, ordered=topic in ordered)]


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._link = Link(settings, KafkaAdminClient)

    def id(self) -> str:
        return str(self._ask(KafkaAdminClient.describe_cluster)["cluster_id"])

    def leaders(self, topic: str) -> dict[int, int]:
        """Return the broker that leads each partition."""
        return self._ask(lambda admin: _leaders(admin, topic))

    def layout(self, topic: str) -> tuple[int, int, dict[str, str]]:
        """Return the partitions, the fewest replicas of any, and the configuration if we have the right to read it."""

        def layout(admin: KafkaAdminClient) -> tuple[int, int, dict[str, str]]:
            partitions = len(_leaders(admin, topic))
            replicas = min(len(each["replica_nodes"]) for each in _describe(admin, topic)["partitions"])
            described = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
            return partitions, replicas, {key: entry["value"] for key, entry in described["topic"][topic].items()}

        return self._ask(layout)

    def starts(self, topic: str) -> dict[int, int]:
        return self._ask(lambda admin: _offsets(admin, topic, OffsetSpec.EARLIEST))

    def ends(self, topic: str) -> dict[int, int]:
        """Return each partition's high watermark, which unlike its stable offset no open transaction holds back."""
        return self._ask(lambda admin: _offsets(admin, topic, OffsetSpec.LATEST))

    def fetch(self, topic: str, partition: int, offset: int, known_end: int, wait_seconds: float = 0) -> list[Any]:
        """Return the next record batches as they are in the log: transaction markers and aborted ones too."""
        wanted = FetchRequest.FetchTopic.FetchPartition(
            partition=partition, fetch_offset=offset, partition_max_bytes=_FETCH_BYTES
        )
        request = FetchRequest(
            max_wait_ms=int(wait_seconds * 1000),
            min_bytes=1,
            topics=[FetchRequest.FetchTopic(topic=topic, partitions=[wanted])],
            max_version=_LAST_FETCH_VERSION_WITH_NAMES,
        )

        def fetch(admin: KafkaAdminClient) -> list[Any]:
            assert self._link.network is not None
            return list(_batches(self._link.network.request(_leaders(admin, topic)[partition], request), known_end))

        return self._ask(fetch)

    def create(self, topic: str, *, ordered: bool = False) -> bool:
        """Create the topic unless it exists, which takes no right but to describe it. Say whether it was made."""

        def create(admin: KafkaAdminClient) -> bool:
            if _describe(admin, topic) is not None:
                return False
            try:
                admin.create_topics({topic: self.shape(len(admin.describe_cluster()["brokers"]), ordered=ordered)})
            except errors.TopicAlreadyExistsError:
                return False
            admin.wait_for_topics([topic])
            return True

        return self._ask(create)

    def close(self) -> None:
        self._link.close()

    def shape(self, brokers: int, *, ordered: bool = False) -> dict[str, Any]:
        """Return the partitions, replication and configuration of a new topic."""
        replicas = min(self._settings.replication_factor, brokers)
        in_sync = min(self._settings.min_insync_replicas, replicas)
        cleanup = {"cleanup.policy": "delete"} if ordered else {}
        return {
            "num_partitions": 1 if ordered else self._settings.partitions,
            "replication_factor": replicas,
            "configs": _KEPT_FOR_EVER | cleanup | {"min.insync.replicas": str(in_sync)},
        }

    def _ask[T](self, question: Callable[[KafkaAdminClient], T]) -> T:
        if self._link.closed:
            self._link = Link(self._settings, KafkaAdminClient)
        link = self._link
        retrying = Retrying(
            retry=retry_if_exception(lambda error: getattr(error, "retriable", False) and not link.closed),
            wait=wait_exponential(multiplier=0.05, max=0.5),
        )
        return link.call(lambda admin: retrying(question, admin))


def _describe(admin: KafkaAdminClient, topic: str) -> Any:
    if not _TOPIC_NAME.fullmatch(topic):
        raise SettingsError(f"{topic!r} cannot name a topic: use up to 249 letters, digits, '.', '_' and '-'.")
    [found] = admin.describe_topics([topic])
    if found["error_code"] == errors.UnknownTopicOrPartitionError.errno:
        return None
    _raise_for(found["error_code"], topic)
    return found


def _leaders(admin: KafkaAdminClient, topic: str) -> dict[int, int]:
    found = _describe(admin, topic)
    if found is None:
        raise DeliveryError(f"The topic {topic} does not exist. Run `dfo migrate` for the context that writes it.")
    leaders = {partition["partition_index"]: partition["leader_id"] for partition in found["partitions"]}
    if -1 in leaders.values():
        raise errors.LeaderNotAvailableError(topic)
    return leaders


def _offsets(admin: KafkaAdminClient, topic: str, which: OffsetSpec) -> dict[int, int]:
    found = admin.list_partition_offsets({TopicPartition(topic, number): which for number in _leaders(admin, topic)})
    return {place.partition: found[place].offset for place in sorted(found)}


def _batches(response: Any, known_end: int) -> Iterator[Any]:
    _raise_for(response.error_code, "fetch")
    if not response.responses:
        # How a broker throttles. It must not be taken for the end of the log.
        raise errors.RequestTimedOutError("fetch")
    [topic] = response.responses
    [partition] = topic.partitions
    _raise_for(partition.error_code, topic.topic)
    if partition.high_watermark < known_end:
        # Nor must the silence of a leader that has just been elected.
        raise errors.LeaderNotAvailableError(topic.topic)
    for batch in iter(MemoryRecords(partition.records or b"").next_batch, None):
        if not batch.validate_crc():
            raise errors.CorruptRecordError(topic.topic)
        yield batch


def _raise_for(error_code: int, subject: str) -> None:
    if error_code:
        raise errors.for_code(error_code)(subject)
