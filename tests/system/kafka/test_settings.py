"""The settings and the client options made from them. Nothing here connects."""

import subprocess
import sys

import pytest
import trustme
import typed_settings
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from dfo_kafka.config import client_config
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.errors import SettingsError

LOGIN = {"security_protocol": "SASL_PLAINTEXT", "username": "dfo", "password": "hunter2"}


def config(client_class=KafkaProducer, **settings):
    return client_config(KafkaSettings(**{"bootstrap_servers": "127.0.0.1:9092"} | settings), client_class)


def test_the_settings_do_not_import_kafka():
    script = "import sys, dfo_kafka.settings; sys.exit('kafka' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_settings_load_from_variables_and_hide_their_secrets(monkeypatch):
    variables = LOGIN | {"bootstrap_servers": "localhost:9092, [::1]:9092", "partitions": "6"}
    variables["options"] = '{"linger_ms": 5, "ssl_password": "hunter3"}'
    for name, value in variables.items():
        monkeypatch.setenv(f"DFO_KAFKA_{name.upper()}", value)
    settings = typed_settings.load(KafkaSettings, "dfo", env_prefix="DFO_KAFKA_", config_files_var=None)
    assert (settings.partitions, settings.password) == (6, "hunter2")
    assert client_config(settings, KafkaProducer)["linger_ms"] == 5
    assert "hunter" not in repr(settings)


def test_options_load_from_a_toml_table(tmp_path):
    (tmp_path / "dfo.toml").write_text("[dfo.options]\nlinger_ms = 5\n")
    assert typed_settings.load(KafkaSettings, "dfo", [tmp_path / "dfo.toml"]).options == {"linger_ms": 5}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"bootstrap_servers": ""}, "BOOTSTRAP_SERVERS is not set"),
        ({"bootstrap_servers": "localhost"}, "must be host:port"),
        ({"bootstrap_servers": "localhost:many"}, "must be host:port"),
        ({"bootstrap_servers": "dfo:hunter2@localhost:9092"}, "must be host:port"),
        ({"security_protocol": "TLS"}, "SECURITY_PROTOCOL must be one of"),
        ({"partitions": 0}, "PARTITIONS must be above 0"),
        ({"deadline_seconds": float("nan")}, "DEADLINE_SECONDS must be above 0"),
        ({"password": "hunter2"}, "PASSWORD needs a security protocol that logs in"),
        ({"security_protocol": "SASL_SSL", "username": "dfo"}, "PASSWORD is needed for SCRAM-SHA-512"),
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "must be SASL_SSL for AWS_MSK_IAM"),
        ({"ca_file": "ca.pem"}, "CA_FILE needs the security protocol SSL"),
        ({"security_protocol": "SSL", "ca_file": "absent.pem"}, "Cannot load DFO_KAFKA_CA_FILE absent.pem"),
        ({"security_protocol": "SSL", "cert_file": __file__}, "Cannot load DFO_KAFKA_CERT_FILE"),
        (LOGIN | {"bootstrap_servers": "localhost:9092,broker.invalid:9092"}, "to broker.invalid unencrypted"),
        (LOGIN | {"options": {"proxy_url": "socks5://proxy.invalid:1080"}}, "unencrypted"),
        ({"options": "ssl_password=hunter2"}, "must be a JSON object"),
        ({"options": {"linger.ms": 5}}, "not an option"),
        ({"options": {"linger_ms": "5"}}, "as a number"),
        ({"options": {"acks": 1}}, "cannot set acks"),
        ({"options": {"partitioner": None}}, "cannot set partitioner"),
        ({"options": {"transactional_id": "mine"}}, "cannot set transactional_id"),
        ({"options": {"isolation_level": "read_uncommitted"}}, "cannot set isolation_level"),
        ({"options": {"security_protocol": "PLAINTEXT"}}, "cannot set security_protocol"),
    ],
)
def test_a_wrong_setting_is_named_without_a_secret(settings, complaint):
    with pytest.raises(SettingsError, match=complaint) as raised:
        config(**settings)
    assert "hunter2" not in str(raised.value)


def test_a_setting_allows_an_unencrypted_login():
    allowed = config(**LOGIN, bootstrap_servers="broker.invalid:9092", allow_unencrypted_password=True)
    assert allowed["sasl_plain_password"] == "hunter2"


def test_a_client_certificate_needs_its_own_key(tmp_path):
    certificate, key = tmp_path / "client.pem", tmp_path / "client.key"
    ours, another = trustme.CA().issue_cert("dfo"), trustme.CA().issue_cert("other")
    ours.cert_chain_pems[0].write_to_path(certificate)
    ours.private_key_pem.write_to_path(key)
    assert config(security_protocol="SSL", cert_file=certificate, key_file=key)["ssl_context"].check_hostname
    another.private_key_pem.write_to_path(key)
    with pytest.raises(SettingsError, match="with its key"):
        config(security_protocol="SSL", cert_file=certificate, key_file=key)


def test_each_client_gets_the_options_that_it_knows():
    options = {"compression_type": "gzip", "max_poll_records": 7, "request_timeout_ms": 9000}
    producer, consumer, admin = (
        config(kind, options=options) for kind in (KafkaProducer, KafkaConsumer, KafkaAdminClient)
    )
    assert options.keys() & producer.keys() == {"compression_type", "request_timeout_ms"}
    assert options.keys() & consumer.keys() == {"max_poll_records", "request_timeout_ms"}
    assert options.keys() & admin.keys() == {"request_timeout_ms"}
    assert (producer["acks"], consumer["isolation_level"]) == ("all", "read_committed")
