"""Reads topics as one member of a consumer group, from the positions that the database holds."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetSpec, TopicPartition, errors

from dfo_kafka.cluster import Cluster
from dfo_kafka.link import Link
from dfo_kafka.member import Member
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.consuming.ports import SourceError, StoredPositions
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.errors import DfoError, SettingsError

_UPKEEP_SECONDS = 1
_SETTLE_SECONDS = 1
_JOIN_SECONDS = 360
"""Longer than the five minutes for which a rebalance waits for a busy member."""
_TUNING = {
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1_000,
    # An event ends the wait at once. But while it lasts, a partition with a backlog cannot ask for more.
    "fetch_max_wait_ms": 100,
    "max_partition_fetch_bytes": 2 * 1024 * 1024,
    "fetch_max_bytes": 8 * 1024 * 1024,
}


class _Identity(NamedTuple):
    topic_id: str
    partitions: int


class _Topics(Cluster):
    def identities(self, topics: Collection[str]) -> dict[str, _Identity]:
        found = {each["name"]: each for each in self._ask(lambda admin: admin.describe_topics(list(topics)))}
        for topic in topics:
            if found[topic]["error_code"]:
                self.leaders(topic)  # Raises the error in our words, unless it has just passed.
                raise SourceError(f"The topic {topic} is not ready.")
            if not found[topic].get("topic_id"):
                raise SettingsError("Consuming needs topic ids, which Kafka has had since 2.8.")
        return {name: _Identity(str(each["topic_id"]), len(each["partitions"])) for name, each in found.items()}

    def stable_ends(self, places: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        """Return where each partition's first open transaction begins, or else its end."""

        def ask(admin: KafkaAdminClient) -> dict[TopicPartition, int]:
            found = admin.list_partition_offsets(dict.fromkeys(places, OffsetSpec.LATEST), "read_committed")
            return {place: found[place].offset for place in places}

        return self._ask(ask)


class KafkaSource:
    """A `Source` for one thread at a time. It joins the group on first use, and again after an error or `close`."""

    def __init__(self, settings: KafkaSettings, topics: Collection[str], group: str) -> None:
        self._settings = settings
        self._names = sorted(topics)
        self._group = group
        self._topics = _Topics(settings)
        self._link: Link | None = None
        self._identities: Mapping[str, _Identity] = {}
        self._rewound = False
        self._upkept_at = self._joined_at = 0.0
        self._blocked: tuple[Mapping[TopicPartition, int], float] = ({}, 0)

    def poll(self, stored: StoredPositions, limit: int, wait_seconds: float) -> Sequence[Record]:
        with self._translating():
            link = self._joined()
            self._place(link, stored)
            if upkeep := time.monotonic() - self._upkept_at >= _UPKEEP_SECONDS:
                self._upkept_at = time.monotonic()
                link.call(lambda member: member.show_progress(wait=False))
            wait_ms = 1000 * min(wait_seconds, self._settings.deadline_seconds / 2)
            try:
                records = link.call(lambda member: self._fetch(member, limit, wait_ms))
            except SourceError:
                if self._topics_changed():
                    return []
                raise
            # Kafka is asked for topics by name, so only now do we know which incarnation answered.
            return [] if (records or upkeep) and self._topics_changed() else records

    def rewind(self) -> None:
        self._rewound = True

    def at_end(self) -> bool:
        """A transaction that stays open hides all that is behind it, so after a second it counts as the end."""
        if self._link is None or self._link.closed or self._rewound:
            return False
        with self._translating():
            offsets = self._link.call(Member.offsets)
            if offsets is None or self._topics_changed():
                return False
            ends = {topic: self._topics.ends(topic) for topic in self._names}
            short = {place: at for place, at in offsets.items() if at < ends[place.topic][place.partition]}
            if not short:
                return True
            if short != self._blocked[0]:
                self._blocked = (short, time.monotonic())
            return time.monotonic() - self._blocked[1] > _SETTLE_SECONDS and self._topics.stable_ends(short) == short

    def close(self) -> None:
        """Leave the group, so that the others need not wait to take over."""
        if self._link is not None and not self._rewound:
            with suppress(DfoError):
                self._link.call(lambda member: member.show_progress(wait=True))
        self._leave()
        self._topics.close()

    def _joined(self) -> Link:
        if self._link is None or self._link.closed:
            self._identities = self._topics.identities(self._names)
            tuning = {name: value for name, value in _TUNING.items() if name not in self._settings.options}
            self._link = Link(self._settings, Member, group_id=self._group, auto_offset_reset="none", **tuning)
            self._link.call(lambda member: member.join(self._names))
            self._joined_at = time.monotonic()
        return self._link

    def _place(self, link: Link, stored: StoredPositions) -> None:
        if self._rewound:
            link.call(Member.forget_places)
            self._rewound = False
        if unplaced := link.call(Member.paused):
            positions = stored([self._partition(place) for place in unplaced])
            starts = {topic: self._topics.starts(topic) for topic in self._names}
            offsets = {
                place: positions[self._partition(place)] or starts[place.topic].get(place.partition, 0)
                for place in unplaced
            }
            link.call(lambda member: member.begin_at(offsets))

    def _fetch(self, member: Member, limit: int, wait_ms: float) -> list[Record]:
        try:
            fetched = member.poll(wait_ms, limit)
        except (errors.OffsetOutOfRangeError, errors.LogTruncationError) as error:
            places = getattr(error, "divergent_offsets", None) or error.args[0]
            raise SourceError(
                f"{', '.join(f'{topic} partition {number}' for topic, number in places)} no longer holds the stored "
                f"position of {self._group}, so messages may be lost. "
                "See 'A lost position' in docs/runbooks/recovery.md."
            ) from None
        if member.joined:
            self._joined_at = time.monotonic()
        elif time.monotonic() - self._joined_at > _JOIN_SECONDS:
            raise SourceError(f"The group {self._group} has not let this process in for {_JOIN_SECONDS} seconds.")
        records: list[Record] = []
        for place, messages in fetched.items():
            partition = self._partition(place)
            records += [Record(partition, each.offset, each.key, each.value) for each in messages]
        return records

    def _partition(self, place: TopicPartition) -> Partition:
        return Partition(place.topic, self._identities[place.topic].topic_id, place.partition)

    def _topics_changed(self) -> bool:
        """If a topic has been made anew or has grown, leave the group, so that the next poll starts afresh."""
        if changed := self._topics.identities(self._names) != self._identities:
            self._leave()
        return changed

    def _leave(self) -> None:
        if self._link is not None:
            self._link.close()
            self._link = None

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.rewind()  # Records may have been fetched and not returned.
            if isinstance(error, DeliveryError):
                raise SourceError(str(error)) from error
            raise
