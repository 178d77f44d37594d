import time
from contextlib import ExitStack, closing

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource

from dfo_files.folder import FolderPublisher
from dfo_files.source import FolderSource
from dfo_kafka.cluster import Cluster, create_topics
from dfo_kafka.publisher import KafkaPublisher
from dfo_kafka.settings import KafkaSettings
from dfo_kafka.source import KafkaSource
from dfo_trade_engine.consuming.ports import SourceError
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.consuming import InMemorySource
from dfo_trade_engine.testing.contracts.publisher import deliver
from dfo_trade_engine.testing.contracts.source import SourceContract, Stored, drain, numbered
from dfo_trade_engine.testing.publisher import InMemoryBroker, InMemoryPublisher
from tests.waiting import eventually


@pytest.fixture
def topics(topic_prefix):
    return [f"{topic_prefix}a", f"{topic_prefix}b"]


@pytest.fixture
def publish(publisher):
    return lambda messages: deliver(publisher, messages)


class TestInMemorySource(SourceContract):
    @pytest.fixture
    def publisher(self):
        return InMemoryPublisher(InMemoryBroker())

    @pytest.fixture
    def connect(self, publisher, topics):
        return lambda: InMemorySource(publisher.broker, topics)

    @pytest.fixture
    def make_anew(self, publisher, topics):
        def make_anew():
            publisher.broker.place += "'"
            del publisher.broker.topics[topics[0]]

        return make_anew


class TestFolderSource(SourceContract):
    @pytest.fixture
    def publisher(self, tmp_path):
        return FolderPublisher(tmp_path)

    @pytest.fixture
    def connect(self, tmp_path, topics):
        return lambda: FolderSource(tmp_path, topics)

    @pytest.fixture
    def file(self, tmp_path, topics):
        return tmp_path / f"{topics[0]}.jsonl"

    @pytest.fixture
    def make_anew(self, file):
        return file.unlink

    def test_only_whole_lines_are_read(self, connect, file):
        source, stored = connect(), Stored()
        for added, expected in ((b"1", []), (b"2\r\n\n3", [12]), (b"4\n", [34])):
            with file.open("ab") as writer:
                writer.write(added)
            assert drain(source, stored) == expected

    def test_a_replacement_that_begins_alike_is_read_from_its_start(self, connect, file):
        stored = Stored()
        file.write_bytes(b"1\n2\n")
        drain(connect(), stored)
        file.with_name("new").write_bytes(b"1\n3\n4\n")
        file.with_name("new").replace(file)
        assert drain(connect(), stored) == [1, 3, 4]

    def test_an_unreadable_file_is_one_clear_error(self, connect, file):
        file.mkdir()
        with pytest.raises(SourceError, match="Cannot read the folder"):
            drain(connect(), Stored())

    def test_a_topic_name_cannot_leave_the_folder(self, tmp_path):
        with pytest.raises(SettingsError, match="cannot name a file"):
            FolderSource(tmp_path, ["../elsewhere"])


class TestKafkaSource(SourceContract):
    @pytest.fixture
    def settings(self, kafka_servers, topic_prefix):
        return KafkaSettings(bootstrap_servers=kafka_servers, transactional_id_prefix=topic_prefix, partitions=1)

    @pytest.fixture
    def publisher(self, settings):
        with closing(KafkaPublisher(settings)) as publisher:
            yield publisher

    @pytest.fixture
    def admin(self, kafka_servers):
        with KafkaAdminClient(bootstrap_servers=kafka_servers) as admin:
            yield admin

    @pytest.fixture
    def connect(self, settings, topics, topic_prefix):
        create_topics(settings, topics)
        with ExitStack() as current:

            def connect():
                current.close()
                return current.enter_context(closing(KafkaSource(settings, topics, f"{topic_prefix}group")))

            yield connect

    @pytest.fixture
    def make_anew(self, settings, admin, publisher, topics):
        def make_anew():
            publisher.close()
            admin.delete_topics(topics[:1])
            eventually(lambda: create_topics(settings, topics[:1]))

        return make_anew

    def test_aborted_and_open_transactions_are_not_read_and_hide_no_end(self, connect, publish, topics, kafka_servers):
        source, stored = connect(), Stored()
        with closing(KafkaProducer(bootstrap_servers=kafka_servers, transactional_id=topics[0])) as producer:
            producer.init_transactions()

            def begin(value):
                producer.begin_transaction()
                producer.send(topics[0], value, b"key").get(10)

            begin(b"-1")
            publish(numbered(topics[0], [1]))
            producer.abort_transaction()
            assert drain(source, stored) == [1]
            begin(b"2")
            assert drain(source, stored) == []
            producer.commit_transaction()
            assert drain(source, stored) == [2]

    def test_retention_is_loud_only_once_it_passes_a_stored_position(self, connect, publish, admin, topics):
        stored = Stored()
        publish(numbered(topics[0], [0]))
        drain(connect(), stored)
        publish(numbered(topics[0], [1, 2]))
        admin.alter_configs([ConfigResource("topic", topics[0], {"cleanup.policy": "delete"})])
        admin.delete_records({TopicPartition(topics[0], 0): 3})
        source = connect()
        for _ in range(2):
            with pytest.raises(SourceError, match="partition 0 no longer holds the stored position"):
                drain(source, stored)
        assert drain(source, Stored()) == [2]

    def test_compaction_loses_no_position_even_once_it_has_emptied_the_markers(
        self, connect, publish, admin, settings, topics
    ):
        eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
        admin.alter_configs([ConfigResource("topic", topics[0], eager)])
        stored, last, deadline = Stored(), 0, time.monotonic() + 60
        publish(numbered(topics[0], [last]))
        drain(connect(), stored)
        # Kafka keeps, empty, the marker with which a successor aborted a killed publisher's transaction.
        killed, successor = (
            KafkaProducer(bootstrap_servers=settings.bootstrap_servers, transactional_id=topics[0]) for _ in range(2)
        )
        with closing(killed), closing(successor):
            killed.init_transactions()
            killed.begin_transaction()
            killed.send(topics[0], b"-1", b"key").get(10)
            successor.init_transactions()
        other = KafkaProducer(bootstrap_servers=settings.bootstrap_servers)
        with closing(other), closing(Cluster(settings)) as cluster:
            while not any(
                batch.is_control_batch and not list(batch) for batch in cluster.fetch(topics[0], 0, 0, known_end=0)
            ):
                assert time.monotonic() < deadline
                other.send(topics[0], b"%d" % (last := last + 1), b"key").get(10)
                time.sleep(0.2)
        numbers = drain(connect(), stored)
        assert numbers[0] > 1 and numbers[-1] == last

    def test_a_lag_monitor_sees_no_lag_at_the_end(self, connect, publish, admin, topics, topic_prefix):
        publish(numbered(topics[0], range(3)))
        source, group = connect(), f"{topic_prefix}group"
        drain(source, Stored())
        source.close()
        assert admin.list_group_offsets(group)[group][TopicPartition(topics[0], 0)].offset == 4
        assert not admin.describe_groups([group])[group]["members"]

    def test_a_missing_topic_is_named(self, settings, topics):
        with closing(KafkaSource(settings, topics, topics[0])) as source, pytest.raises(SourceError, match=topics[0]):
            drain(source, Stored())
