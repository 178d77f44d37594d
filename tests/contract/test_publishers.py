from contextlib import ExitStack, closing

import pytest

from dfo_files.folder import FolderPublisher
from dfo_kafka.cluster import create_topics
from dfo_kafka.publisher import KafkaPublisher
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.contracts.publisher import FIRST, EventPublisherContract, deliver, numbered, values
from dfo_trade_engine.testing.publisher import InMemoryBroker, InMemoryPublisher


@pytest.fixture
def topics(topic_prefix):
    return [f"{topic_prefix}updates", f"{topic_prefix}failures"]


class TestInMemoryPublisher(EventPublisherContract):
    @pytest.fixture
    def connect(self):
        broker = InMemoryBroker()
        return lambda: InMemoryPublisher(broker)


class TestKafkaPublisher(EventPublisherContract):
    @pytest.fixture(params=["kafka-python", "confluent"])
    def connect(self, request, kafka_servers, topic_prefix, topics):
        settings = KafkaSettings(
            bootstrap_servers=kafka_servers, transactional_id_prefix=topic_prefix, partitions=3, producer=request.param
        )
        create_topics(settings, topics)
        with ExitStack() as publishers:
            yield lambda: publishers.enter_context(closing(KafkaPublisher(settings)))


class TestFolderPublisher(EventPublisherContract):
    @pytest.fixture
    def folder(self, tmp_path):
        return tmp_path / "out"

    @pytest.fixture
    def connect(self, folder):
        return lambda: FolderPublisher(folder, deadline_seconds=0.1)

    @pytest.mark.parametrize("whole_lines", [0, 2])
    @pytest.mark.parametrize("torn", [b'{"num', b"x" * 200_000], ids=["short", "long"])
    def test_a_line_cut_short_is_never_read_and_is_overwritten(self, publisher, folder, topic, whole_lines, torn):
        messages = numbered(topic, range(3))
        deliver(publisher, messages[:whole_lines])
        before = publisher.end(topic)
        with (folder / f"{topic}.jsonl").open("ab") as file:
            file.write(torn)
        assert publisher.end(topic) == before
        assert list(publisher.read(topic, {})) == values(messages[:whole_lines])
        deliver(publisher, messages[whole_lines:])
        assert (folder / f"{topic}.jsonl").read_bytes() == b'{"number":0}\n{"number":1}\n{"number":2}\n'

    def test_looking_creates_nothing(self, publisher, folder, topic):
        assert publisher.destination(topic).place == f"folder {folder.resolve()}"
        assert list(publisher.read(topic, {})) == []
        assert not folder.exists()

    def test_a_held_folder_is_reported_by_the_deadline(self, connect):
        with connect().claim(FIRST), pytest.raises(DeliveryError, match="Another process has held"):
            deliver(connect(), [])

    def test_a_file_in_the_folders_place_is_one_clear_error(self, publisher, folder):
        folder.touch()
        with pytest.raises(DeliveryError, match="Cannot use the folder"):
            deliver(publisher, [])

    def test_a_topic_name_cannot_leave_the_folder(self, publisher, tmp_path):
        with pytest.raises(SettingsError, match="cannot name a file"):
            deliver(publisher, numbered("../elsewhere", range(1)))
        assert not (tmp_path / "elsewhere.jsonl").exists()
