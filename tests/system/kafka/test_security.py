"""Logins and ACLs on the SASL_SSL listener of a broker that the tests start themselves."""

import json
import logging
import selectors
import socket
import time
from contextlib import closing

import pytest
import trustme
from attrs import evolve
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType
from kafka.net.sasl import get_sasl_mechanism

from dfo_kafka.cluster import create_topics
from dfo_kafka.config import client_config
from dfo_kafka.settings import KafkaSettings
from dfo_kafka.source import KafkaSource
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.testing.contracts.publisher import deliver, numbered, values


@pytest.fixture
def settings(local_kafka, topic_prefix, producer):
    return KafkaSettings(
        bootstrap_servers=local_kafka.secure_servers,
        security_protocol="SASL_SSL",
        ca_file=local_kafka.ca_file,
        username=local_kafka.admin,
        password=local_kafka.password,
        transactional_id_prefix=topic_prefix,
        partitions=2,
        producer=producer,
    )


@pytest.fixture
def allow(local_kafka, topic_prefix):
    def grant(resource, *operations):
        pattern = ResourcePattern(resource, topic_prefix, ACLResourcePatternType.PREFIXED)
        user = f"User:{local_kafka.restricted}"
        with KafkaAdminClient(bootstrap_servers=local_kafka.servers) as admin:
            admin.create_acls([ACL(user, "*", each, ACLPermissionType.ALLOW, pattern) for each in operations])

    return grant


def refusal(settings, connect):
    with pytest.raises(SettingsError) as raised:
        deliver(connect(settings), [])
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_scram_over_tls_delivers_and_logs_no_login(settings, connect, topic, caplog):
    caplog.set_level(logging.DEBUG)
    publisher, messages = connect(settings), numbered(topic, range(5))
    messages.append(messages[0]._replace(key="large", value=b"~" * 900_000))
    deliver(publisher, messages)
    assert sorted(publisher.read(topic, {})) == values(messages)
    assert settings.password not in caplog.text
    assert "auth_bytes" not in caplog.text


def test_a_wrong_password_is_one_line_without_it(settings, connect, caplog):
    caplog.set_level(logging.DEBUG)
    message = refusal(evolve(settings, password="not-the-password"), connect)
    assert "refused the SCRAM-SHA-512 login" in message
    assert "not-the-password" not in message + caplog.text


def test_a_refusal_is_heard_by_a_client_that_reads_it_after_the_broker_hung_up(settings, connect):
    class SlowSelector(selectors.DefaultSelector):
        def select(self, timeout=None):
            if ready := super().select(timeout):
                time.sleep(0.02)
            return ready

    slow = evolve(settings, password="not-the-password", options={"selector": SlowSelector})
    assert "refused the SCRAM-SHA-512 login" in refusal(slow, connect)


def test_a_mechanism_that_the_broker_lacks_is_named(settings, connect):
    assert "refused the PLAIN login" in refusal(evolve(settings, sasl_mechanism="PLAIN"), connect)


def test_an_untrusted_authority_is_one_line_without_the_password(settings, connect, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    message = refusal(evolve(settings, ca_file=tmp_path / "other.pem"), connect)
    assert "untrusted certificate" in message
    assert settings.password not in message


@pytest.mark.parametrize("producer", ["kafka-python", "confluent"])
def test_the_documented_acls_are_enough_for_topics_made_by_someone_else(settings, connect, topic, allow, local_kafka):
    restricted = evolve(settings, username=local_kafka.restricted)
    assert "denied access" in refusal(restricted, connect)
    with pytest.raises(SettingsError, match="denied access"):
        connect(restricted).destination(topic)
    allow(ResourceType.TOPIC, ACLOperation.READ, ACLOperation.WRITE)
    allow(ResourceType.TRANSACTIONAL_ID, ACLOperation.WRITE)

    assert create_topics(restricted, [topic]) == []
    publisher, messages = connect(restricted), numbered(topic, range(5))
    assert publisher.destination(topic) == connect(settings).destination(topic)
    deliver(publisher, messages)
    assert sorted(publisher.read(topic, {})) == values(messages)

    with pytest.raises(SettingsError, match="denied access"):
        create_topics(restricted, [f"{topic}-new"])
    allow(ResourceType.TOPIC, ACLOperation.CREATE)
    assert create_topics(restricted, [f"{topic}-new"]) == [f"{topic}-new"]


@pytest.mark.parametrize("producer", ["kafka-python"])
def test_the_documented_acls_are_enough_to_consume(settings, connect, topic, topic_prefix, allow, local_kafka):
    messages = numbered(topic, range(5))
    deliver(connect(settings), messages)

    def consume():
        restricted, found = evolve(settings, username=local_kafka.restricted), []
        with closing(KafkaSource(restricted, [topic], f"{topic_prefix}group")) as source:
            while not source.at_end():
                found += source.poll(lambda partitions: dict.fromkeys(partitions, 0), 100, 0.2)
        return sorted(record.value for record in found)

    allow(ResourceType.TOPIC, ACLOperation.READ)
    with pytest.raises(SettingsError, match="denied access"):
        consume()
    allow(ResourceType.GROUP, ACLOperation.READ)
    assert consume() == values(messages)


def test_msk_iam_signs_a_login_with_the_credentials_in_the_environment(monkeypatch, tmp_path):
    environment = {
        "AWS_ACCESS_KEY_ID": "FAKEKEYID",
        "AWS_SECRET_ACCESS_KEY": "fake-secret",
        "AWS_SESSION_TOKEN": "fake-token",
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("The network was used."))
    settings = KafkaSettings(
        bootstrap_servers="localhost:9098", security_protocol="SASL_SSL", sasl_mechanism="AWS_MSK_IAM"
    )

    config = client_config(settings, KafkaProducer)
    login = get_sasl_mechanism(config["sasl_mechanism"])(host="localhost", **config).auth_bytes()

    assert json.loads(login)["x-amz-credential"].startswith("FAKEKEYID/")
    assert json.loads(login)["x-amz-credential"].endswith("/eu-west-1/kafka-cluster/aws4_request")
    assert b"fake-secret" not in login
