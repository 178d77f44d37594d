"""Turns the settings into the options of a kafka-python producer, consumer or admin client."""

import importlib.util
import ssl
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from dfo_common.tls import tls_context
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.errors import SettingsError

_GUARANTEES = {
    "acks": "all",
    "enable_idempotence": True,
    "max_request_size": 4 * 1024 * 1024,
    "isolation_level": "read_committed",
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
    "check_crcs": True,
    "allow_auto_create_topics": False,
}
_RESERVED = {
    *_GUARANTEES,
    *("transactional_id", "group_id", "retries", "partitioner", "kafka_client"),
    *("key_serializer", "value_serializer", "key_deserializer", "value_deserializer"),
    *("bootstrap_servers", "security_protocol", "sasl_mechanism", "sasl_plain_username", "sasl_plain_password"),
    *("ssl_cafile", "ssl_certfile", "ssl_keyfile", "ssl_crlfile", "ssl_ciphers", "ssl_check_hostname"),
}
_DEFAULTS = KafkaAdminClient.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG


def client_config(settings: KafkaSettings, client_class: Any, **own: Any) -> dict[str, Any]:
    """Return the keyword arguments for one kind of client. `own` has the last word."""
    _check(settings)
    deadline_ms = int(settings.deadline_seconds * 1000)
    tuning = {
        "client_id": "dfo-trade-engine",
        "bootstrap_timeout_ms": deadline_ms,
        "max_block_ms": deadline_ms,
        "transaction_timeout_ms": settings.transaction_timeout_ms,
        "reconnect_backoff_max_ms": 1000,
        # Slept in full whenever a transaction begins before the broker has finished the last one.
        "retry_backoff_ms": 10,
        # A run is flushed as soon as it is queued, so lingering delays nothing and makes for few requests.
        "linger_ms": 1000,
        "batch_size": 512 * 1024,
        "metrics_enabled": False,
    }
    config = tuning | _security(settings) | settings.options | _GUARANTEES
    return {name: value for name, value in config.items() if name in client_class.DEFAULT_CONFIG} | own


def _check(settings: KafkaSettings) -> None:
    if not settings.bootstrap_servers:
        raise SettingsError("DFO_KAFKA_BOOTSTRAP_SERVERS is not set.")
    if settings.sasl_mechanism == "AWS_MSK_IAM" and importlib.util.find_spec("botocore") is None:
        raise SettingsError("AWS_MSK_IAM needs the `msk` extra of dfo-trade-engine.")
    for name, value in settings.options.items():
        if name not in _DEFAULTS:
            raise SettingsError(f"DFO_KAFKA_OPTIONS has {name!r}, which is not an option of kafka-python.")
        if name in _RESERVED:
            raise SettingsError(f"DFO_KAFKA_OPTIONS cannot set {name}: a guarantee or another setting decides it.")
        if isinstance(_DEFAULTS[name], int | float) and not isinstance(value, int | float):
            raise SettingsError(f"DFO_KAFKA_OPTIONS must give {name} as a number or a boolean, without quotes.")


def _security(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap_servers": settings.bootstrap_servers,
        "security_protocol": settings.security_protocol,
        "ssl_context": _tls(settings) if settings.encrypted else None,
        "sasl_mechanism": settings.sasl_mechanism if settings.logs_in else None,
        "sasl_plain_username": settings.username or None,
        "sasl_plain_password": settings.password or None,
    }


def _tls(settings: KafkaSettings) -> ssl.SSLContext:
    """Load the files now: kafka-python would report a bad one as a broker that does not answer."""
    context = tls_context(settings.ca_file, settings.PREFIX)
    if settings.cert_file:
        try:
            # With no password at all, OpenSSL would prompt for one on the terminal.
            context.load_cert_chain(settings.cert_file, settings.key_file, settings.options.get("ssl_password", ""))
        except OSError as error:
            raise SettingsError(
                f"Cannot load DFO_KAFKA_CERT_FILE {settings.cert_file} with its key: {error.strerror}."
            ) from error
    return context
