from contextlib import ExitStack, closing

import pytest
from kafka import KafkaAdminClient

from dfo_kafka.cluster import create_topics
from dfo_kafka.publisher import KafkaPublisher
from dfo_kafka.settings import KafkaSettings


@pytest.fixture
def producer():
    return "kafka-python"


@pytest.fixture
def settings(kafka_servers, topic_prefix, producer):
    return KafkaSettings(
        bootstrap_servers=kafka_servers, transactional_id_prefix=topic_prefix, partitions=3, producer=producer
    )


@pytest.fixture
def topic(settings, topic_prefix):
    [created] = create_topics(settings, [f"{topic_prefix}updates"])
    return created


@pytest.fixture
def connect():
    with ExitStack() as publishers:
        yield lambda settings: publishers.enter_context(closing(KafkaPublisher(settings)))


@pytest.fixture
def admin(settings):
    with KafkaAdminClient(bootstrap_servers=settings.bootstrap_servers) as client:
        yield client
