"""A member of a consumer group that fetches nothing until it is told where to begin."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import Fetcher

_COMMIT_MS = 500


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction leaves markers with no record in them, on which the original fails for good."""
        marker = next(iter(batch), None) if batch.is_control_batch else None
        return marker is not None and bool(marker.abort)


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the thread that sends the heartbeats, so it must not wait for the database."""

    def __init__(self, member: Member) -> None:
        self._member = member

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._member.joined = False

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._member.forget_places()
        self._member.joined = True


class Member(KafkaConsumer):  # type: ignore[misc]
    """Its paused partitions are those that wait for `begin_at`."""

    joined = False

    def join(self, topics: Collection[str]) -> None:
        self._fetcher.PartitionRecords = _PartitionRecords
        self.subscribe(list(topics), listener=_Listener(self))
        # A leader that has yet to learn of the partitions would share out none, which looks like the end.
        while not all(self._cluster.partitions_for_topic(topic) for topic in topics):
            self._net.run(self._manager.wait_for, self._cluster.request_update(), self.config["bootstrap_timeout_ms"])

    def forget_places(self) -> None:
        for place in self.assignment():
            self.pause(place)
            self.seek(place, 0)  # With no position at all, it would look for the group's own.

    def begin_at(self, offsets: Mapping[TopicPartition, int]) -> None:
        for place, offset in offsets.items():
            self.seek(place, offset)
            self.resume(place)

    def offsets(self) -> dict[TopicPartition, int] | None:
        """Return the next offset of each partition, past markers and aborted records. None until all are placed."""
        if not self.joined or self.paused():
            return None
        return {place: at.offset for place, at in self._subscription.all_consumed_offsets().items()}

    def show_progress(self, *, wait: bool) -> None:
        """Commit the offsets for lag monitors. Nothing else reads them, so a failure does not matter."""
        offsets = {place: OffsetAndMetadata(offset, "", -1) for place, offset in (self.offsets() or {}).items()}
        if offsets and wait:
            with suppress(errors.KafkaError):
                self.commit(offsets, timeout_ms=_COMMIT_MS)
        elif offsets:
            self.commit_async(offsets)
