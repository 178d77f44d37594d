"""Each test shows a fault of kafka-python itself. Once one fails, the override that it names may be needless."""

import socket
import ssl
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from kafka import ConsumerRebalanceListener, KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.consumer.fetcher import Fetcher
from kafka.net.compat import KafkaNetClient
from kafka.net.selector import NetworkSelector
from kafka.net.transport import KafkaTCPTransport
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from dfo_common.deadline import DeadlineError, within
from dfo_kafka.cluster import create_topics
from dfo_kafka.config import client_config
from dfo_kafka.settings import KafkaSettings
from tools.services import Kafka


def receive(*reads):
    """Return what the library makes of a socket that gives or raises each of these, and the sizes that it asked for."""
    reads, sizes = list(reads), []

    def recv(size):
        sizes.append(size)
        if isinstance(read := reads.pop(0), Exception):
            raise read
        return read

    return *KafkaTCPTransport._sock_recv(SimpleNamespace(_sock=SimpleNamespace(recv=recv))), sizes


def test_it_reads_four_kilobytes_at_a_time():
    """`_receive`"""
    assert receive(b"a", BlockingIOError()) == (b"a", None, [4096, 4096])


def test_it_takes_a_tls_record_that_is_still_on_its_way_for_a_broken_connection():
    """`_receive`"""
    assert isinstance(receive(ssl.SSLWantReadError())[1], errors.KafkaConnectionError)


def test_it_throws_away_a_reply_that_comes_with_a_hang_up():
    """`_receive`"""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    with theirs:
        theirs.sendall(b"refused")
    heard, errors_seen = [], []
    protocol = SimpleNamespace(_sensors=None, data_received=heard.append)
    with ours, closing(NetworkSelector()) as selector:
        transport = KafkaTCPTransport(selector, ours)
        transport._protocol, transport._read, transport.abort = protocol, True, lambda error: errors_seen.append(error)
        selector.run(transport._read_from_sock)
    assert errors_seen and heard == []


def test_it_repeats_a_refused_login_until_its_time_is_up_and_does_not_say_why(local_kafka, caplog):
    """`Connections.get_connection` and `_note`"""
    login = {"username": local_kafka.admin, "password": "not-the-password", "ca_file": local_kafka.ca_file}
    settings = KafkaSettings(
        bootstrap_servers=local_kafka.secure_servers, security_protocol="SASL_SSL", deadline_seconds=5, **login
    )
    with pytest.raises(errors.KafkaTimeoutError):
        KafkaAdminClient(**client_config(settings, KafkaAdminClient))
    assert caplog.text.count("Bootstrap connection to") > 1


def test_its_option_against_creating_topics_never_reaches_the_metadata_requests():
    """`Connections.__init__`"""
    with closing(KafkaNetClient(bootstrap_servers="127.0.0.1:1", allow_auto_create_topics=False)) as network:
        assert network.cluster.metadata_request().allow_auto_topic_creation


def test_it_gives_the_producer_a_delay_in_seconds_or_none_at_all():
    """`Network.connection_delay`"""
    backoff = {"reconnect_backoff_ms": 60_000, "reconnect_backoff_max_ms": 60_000}
    with closing(KafkaNetClient(bootstrap_servers="127.0.0.1:1", **backoff)) as network:
        assert network.connection_delay(1) == 0
        network._manager.update_backoff(1)
        assert 1 < network.connection_delay(1) < 100


def test_it_fails_on_a_marker_that_compaction_has_emptied():
    """`_PartitionRecords`"""
    builder = DefaultRecordBatchBuilder(2, 0, True, 1, 0, 0, 1_000)
    batch = builder.build()
    batch[DefaultRecordBatch.ATTRIBUTES_OFFSET + 1] |= DefaultRecordBatch.CONTROL_MASK
    marker = DefaultRecordBatch(bytes(batch))
    assert marker.is_control_batch
    with pytest.raises(StopIteration):
        Fetcher.PartitionRecords._contains_abort_marker(None, iter(marker))


def test_its_group_leader_shares_out_partitions_before_it_has_learnt_of_them(settings, topic):
    """`Member.join`"""
    shares = []

    class Listener(ConsumerRebalanceListener):
        def on_partitions_revoked(self, revoked):
            pass

        def on_partitions_assigned(self, assigned):
            shares.append(set(assigned))

    with closing(KafkaConsumer(**client_config(settings, KafkaConsumer, group_id=topic))) as consumer:
        # The answer about the topic is held back, as that of a busy broker would be.
        consumer._cluster.update_metadata = lambda response: None
        consumer.subscribe([topic], listener=Listener())
        give_up_at = time.monotonic() + 20
        while not shares and time.monotonic() < give_up_at:
            consumer.poll(100)
    assert shares[:1] == [set()]


def test_its_producer_neither_ends_a_commit_nor_closes_once_the_broker_is_gone(start_service):
    """`Producer.commit_transaction` and `Producer.close`"""
    kafka = start_service(Kafka())
    [topic] = create_topics(KafkaSettings(bootstrap_servers=kafka.servers), ["orders"])
    producer = KafkaProducer(bootstrap_servers=kafka.servers, transactional_id="orders")
    try:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topic, b"sent", b"key").get(30)
        kafka.kill()
        producer.config["max_block_ms"] = 200
        producer.send(topic, b"unsent", b"key")
        with pytest.raises(DeadlineError):
            within(2, producer.commit_transaction, name="commit")
        with pytest.raises(errors.KafkaTimeoutError):
            producer.close(timeout=0.2)
        assert producer._sender.is_alive()
    finally:
        producer._sender.force_close()
        producer._sender.join(10)
