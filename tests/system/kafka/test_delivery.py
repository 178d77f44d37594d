"""Delivery on a real broker. What landed is judged by librdkafka, which shares no code with the publisher."""

import logging
import selectors
import subprocess
import sys
import threading
import time

import confluent_kafka
import pytest
from attrs import evolve
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions

from dfo_kafka.cluster import Cluster, create_topics
from dfo_kafka.confluent import ConfluentProducer
from dfo_kafka.corrections import Producer
from dfo_kafka.link import Link
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.testing.contracts.publisher import FIRST, SECOND, deliver, numbered, values
from tests.waiting import eventually
from tools.services import Kafka


def consume(settings, topic, count, isolation="read_committed"):
    """Return at least `count` records, and any others that the topic holds."""
    options = {"group.id": topic, "enable.partition.eof": True, "isolation.level": isolation, "fetch.wait.max.ms": 10}
    consumer = confluent_kafka.Consumer({"bootstrap.servers": settings.bootstrap_servers, **options})
    unfinished = set(consumer.list_topics(topic, timeout=20).topics[topic].partitions)
    consumer.assign([confluent_kafka.TopicPartition(topic, number, 0) for number in unfinished])
    records = []
    while unfinished or len(records) < count:
        record = consumer.poll(20)
        assert record is not None
        if record.error():
            unfinished.discard(record.partition())
        else:
            records.append(record)
    consumer.close()
    return records


def other_producer(settings, **options):
    return confluent_kafka.Producer(
        {"bootstrap.servers": settings.bootstrap_servers, "partitioner": "murmur2_random", **options}
    )


def leave_open(settings, messages, stream=FIRST.stream):
    """Do what a publisher does up to the moment before its commit."""
    producer = other_producer(settings, **{"transactional.id": settings.transactional_id_prefix + stream})
    producer.init_transactions(20)
    producer.begin_transaction()
    for topic, key, value in messages:
        producer.produce(topic, value, key)
    assert producer.flush(20) == 0
    return producer


def test_topics_are_compacted_kept_for_ever_and_created_once(settings, topic_prefix):
    settings, topic = evolve(settings, partitions=12), f"{topic_prefix}new"
    assert create_topics(settings, [topic]) == [topic]
    assert create_topics(evolve(settings, partitions=2), [topic]) == []
    admin = AdminClient({"bootstrap.servers": settings.bootstrap_servers})
    [answer] = admin.describe_configs([ConfigResource("topic", topic)]).values()
    config = {name: entry.value for name, entry in answer.result(20).items()}
    cluster = admin.list_topics(topic, timeout=20)
    assert (config["cleanup.policy"], config["retention.ms"]) == ("compact", "-1")
    assert config["min.insync.replicas"] == str(min(2, len(cluster.brokers)))
    replicas = [len(partition.replicas) for partition in cluster.topics[topic].partitions.values()]
    assert replicas == [min(3, len(cluster.brokers))] * 12


@pytest.mark.parametrize(("brokers", "replicas", "in_sync"), [(1, 1, "1"), (2, 2, "2"), (3, 3, "2"), (6, 3, "2")])
def test_replication_follows_the_size_of_the_cluster(settings, brokers, replicas, in_sync):
    shape = Cluster(settings).shape(brokers)
    assert (shape["replication_factor"], shape["configs"]["min.insync.replicas"]) == (replicas, in_sync)


def test_a_missing_topic_says_to_migrate_and_is_not_created(settings, connect, admin, topic_prefix):
    publisher, missing = connect(settings), f"{topic_prefix}missing"
    for use in (publisher.destination, publisher.end, lambda name: deliver(publisher, numbered(name, range(1)))):
        with pytest.raises(DeliveryError, match=r"^The topic \S+ does not exist\. Run `dfo migrate` for the context"):
            use(missing)
    assert missing not in admin.list_topics()


def test_a_producer_that_asks_for_a_missing_topic_does_not_create_it(settings, admin, topic_prefix):
    link = Link(evolve(settings, deadline_seconds=1), Producer)
    with pytest.raises(DeliveryError):
        link.call(lambda producer: producer.partitions_for(f"{topic_prefix}missing"))
    assert f"{topic_prefix}missing" not in admin.list_topics()


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_keys_are_placed_as_java_places_them(settings, connect, topic_prefix):
    ours, theirs = create_topics(evolve(settings, partitions=12), [f"{topic_prefix}ours", f"{topic_prefix}theirs"])
    keys = [f"EBFX{number:011}" for number in range(300)] + ["a", "ab", "abc", "Muñoz", "株式会社"]
    deliver(connect(settings), [Message(ours, key, b"{}") for key in keys])
    producer = other_producer(settings)
    for key in keys:
        producer.produce(theirs, b"{}", key)
    assert producer.flush(20) == 0
    placed, expected = (
        {record.key(): record.partition() for record in consume(settings, topic, len(keys))} for topic in (ours, theirs)
    )
    assert placed == expected
    assert set(placed.values()) == set(range(12))


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_added_partitions_are_seen_and_no_key_is_placed_by_the_old_count(settings, connect, topic):
    publisher = connect(settings)
    deliver(publisher, numbered(topic, range(1)))
    assert publisher.destination(topic).partitions == 3
    admin = AdminClient({"bootstrap.servers": settings.bootstrap_servers})
    admin.create_partitions([NewPartitions(topic, 5)])[topic].result(20)
    eventually(lambda: publisher.destination(topic).partitions == 5)
    with pytest.raises(DeliveryError, match="number of partitions"):
        deliver(publisher, numbered(topic, range(50)))
    assert set(deliver(publisher, numbered(topic, range(50)))[topic]) == set(range(5))


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
@pytest.mark.parametrize("more", [0, 200])
def test_a_paused_former_leader_is_fenced(settings, connect, topic, more, capfd):
    former, successor = connect(settings), connect(settings)
    zero, one, two = numbered(topic, range(3), key="same")
    deliver(former, [zero])
    with former.claim(FIRST):
        deliver(successor, [two], SECOND)
        with pytest.raises(DeliveryError, match="fenced"):
            former.publish([one, *numbered(topic, range(more))])
    assert capfd.readouterr().err == ""
    assert [record.value() for record in consume(settings, topic, 2)] == values([zero, two])


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_a_claim_aborts_what_a_former_leader_was_about_to_commit(settings, connect, topic):
    former = leave_open(settings, numbered(topic, range(10)))
    publisher, later = connect(settings), numbered(topic, range(10, 20))
    deliver(publisher, later, SECOND)
    with pytest.raises(confluent_kafka.KafkaException, match="fenced"):
        former.commit_transaction(20)
    assert sorted(publisher.read(topic, {})) == values(later)
    assert sorted(record.value() for record in consume(settings, topic, 10)) == values(later)


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_compressed_messages_are_read(settings, connect, topic, codec):
    messages, producer = (
        numbered(topic, range(200), key="same"),
        other_producer(settings, **{"compression.type": codec}),
    )
    for _, key, value in messages:
        producer.produce(topic, value, key)
    assert producer.flush(20) == 0
    assert list(connect(settings).read(topic, {})) == [message.value for message in messages]


def test_an_open_transaction_neither_blocks_reading_nor_hides_what_follows(settings, connect, topic):
    publisher = connect(settings)
    before, pending, behind, plain = numbered(topic, range(4), key="same")
    deliver(publisher, [before])
    stranger = leave_open(settings, [pending], stream="stranger")
    position = deliver(publisher, [behind])[topic]
    producer = other_producer(settings)
    producer.produce(topic, plain.value, plain.key)
    producer.produce(topic, None, plain.key)
    assert producer.flush(20) == 0
    assert all(publisher.end(topic)[partition] >= offset for partition, offset in position.items())
    assert list(publisher.read(topic, {})) == values([before, behind, plain])
    stranger.commit_transaction(20)
    assert list(publisher.read(topic, {})) == values([before, pending, behind, plain])


def test_a_compacted_topic_reads_as_its_latest_values(settings, connect, admin, topic_prefix):
    topic = f"{topic_prefix}compacted"
    eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
    shape = {"num_partitions": 1, "configs": {"cleanup.policy": "compact", **eager}}
    admin.create_topics({topic: shape}, wait_for_metadata=True)
    publisher, versions = connect(settings), numbered(topic, range(4), key="same")
    aborted = leave_open(settings, numbered(topic, range(8, 9)))
    aborted.abort_transaction(20)
    last = numbered(topic, range(9, 10))
    for message in versions + last:
        time.sleep(0.01)
        deliver(publisher, [message])
    eventually(lambda: list(publisher.read(topic, {})) == values(versions[-1:] + last))


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_a_refused_batch_hides_the_whole_run_and_the_next_claim_delivers(settings, connect, admin, topic):
    strict = f"{topic}-strict"
    admin.create_topics(
        {strict: {"num_partitions": 1, "configs": {"max.message.bytes": "500"}}}, wait_for_metadata=True
    )
    publisher, accepted = connect(settings), numbered(topic, range(10, 40))
    with pytest.raises(DeliveryError, match=r"MessageSizeTooLarge|Message size too large"):
        deliver(publisher, [*accepted, Message(strict, "big", b"x" * 1000)])
    assert consume(settings, topic, 1, isolation="read_uncommitted")
    assert list(publisher.read(topic, {})) == []
    deliver(publisher, accepted)
    assert sorted(record.value() for record in consume(settings, topic, 30)) == values(accepted)


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_a_refused_message_fails_the_run_though_the_last_of_its_partition_would_fit(settings, connect, admin, topic):
    strict = f"{topic}-strict"
    admin.create_topics(
        {strict: {"num_partitions": 1, "configs": {"max.message.bytes": "500"}}}, wait_for_metadata=True
    )
    publisher = connect(settings)
    with pytest.raises(DeliveryError):
        deliver(publisher, [Message(strict, "a batch of its own", b"x" * 600_000), Message(strict, "small", b"x")])
    deliver(publisher, [Message(strict, "next", b"y")])
    assert [record.value() for record in consume(settings, strict, 1)] == [b"y"]


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_large_values_reach_another_client_whole(settings, connect, topic):
    sizes = (70_000, 900_000, 1_000_000, 1_000_000, 10)
    messages = [Message(topic, "same", b"x" * size) for size in sizes]
    deliver(connect(settings), messages)
    assert [record.value() for record in consume(settings, topic, len(sizes))] == values(messages)


def test_debug_logging_shows_no_payload(settings, connect, topic, caplog):
    caplog.set_level(logging.DEBUG)
    publisher = connect(settings)
    deliver(publisher, [Message(topic, "key", b'"confidential"')])
    assert list(publisher.read(topic, {})) == [b'"confidential"']
    assert caplog.records
    assert "confidential" not in caplog.text


def test_a_dead_broker_is_an_error_without_spinning_and_delivery_resumes(start_service, settings, connect, monkeypatch):
    kafka = start_service(Kafka())
    patient = evolve(settings, bootstrap_servers=kafka.servers)
    hasty = evolve(patient, deadline_seconds=2)
    topic, scratch = create_topics(patient, ["updates", "scratch"])
    deliver(connect(patient), numbered(topic, range(1)))
    threads = set(threading.enumerate())

    def send(producer):
        producer.send(scratch, b"{}", b"key")
        producer.flush()

    publisher = connect(hasty)
    deliver(publisher, numbered(topic, range(1, 2)), SECOND)
    sending, committing = (Link(hasty, Producer, transactional_id=name) for name in ("sending", "committing"))
    for link in (sending, committing):
        for step in (Producer.init_transactions, Producer.begin_transaction, send):
            link.call(step)
    confluent = ConfluentProducer(hasty, "confluent")
    confluent.transact(numbered(scratch, range(1)), {scratch: 3})
    kafka.kill()
    with pytest.raises(DeliveryError, match="A request to Kafka"):
        confluent.transact(numbered(scratch, range(1)), {scratch: 3})
    confluent.close()

    def publish():
        deliver(publisher, numbered(topic, range(2, 3)), SECOND)

    rounds, select = [], selectors.DefaultSelector.select
    monkeypatch.setattr(selectors.DefaultSelector, "select", lambda *given: rounds.append(1) or select(*given))
    # The first publish loses its connection, and the second cannot make one.
    for attempt in (lambda: sending.call(send), lambda: committing.call(Producer.commit_transaction), publish, publish):
        rounds.clear()
        with pytest.raises(DeliveryError, match="did not answer within 2 seconds"):
            attempt()
        assert 0 < len(rounds) < 1_200  # Its pauses allow some 700 rounds in that time.
    eventually(lambda: set(threading.enumerate()) <= threads)

    kafka.start()
    deliver(connect(patient), numbered(topic, range(2, 3)), SECOND)
    deliver(publisher, numbered(topic, range(3, 4)), SECOND)
    assert sorted(publisher.read(topic, {})) == values(numbered(topic, range(4)))


def test_an_unclosed_publisher_does_not_keep_the_process_alive(settings, topic):
    script = f"""
from dfo_kafka.publisher import KafkaPublisher
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.testing.contracts.publisher import deliver, numbered
settings = KafkaSettings(bootstrap_servers={settings.bootstrap_servers!r}, transactional_id_prefix={topic!r})
publisher = KafkaPublisher(settings)
deliver(publisher, numbered({topic!r}, range(1)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
