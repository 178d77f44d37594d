"""A producer on librdkafka, which spends a fraction of kafka-python's time on each message."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, murmur2

from dfo_kafka.producers import require_partitions
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.delivery.messages import Message, Position
from dfo_trade_engine.errors import SettingsError

_DENIED = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED)


class ConfluentProducer:
    def __init__(self, settings: KafkaSettings, transactional_id: str) -> None:
        self._settings = settings
        self._first_counts: dict[str, int] = {}
        with self._translated():
            self._producer = Producer(_config(settings, transactional_id))
            self._producer.init_transactions(settings.deadline_seconds)

    def transact(self, messages: Sequence[Message], partition_counts: Mapping[str, int]) -> Mapping[str, Position]:
        producer, deadline = self._producer, time.monotonic() + self._settings.deadline_seconds
        ends: dict[str, dict[int, int]] = {topic: {} for topic in partition_counts}
        errors: list[KafkaError] = []

        def note(error: KafkaError | None, receipt: Any) -> None:
            if error is None:
                ends[receipt.topic()][receipt.partition()] = receipt.offset() + 1
            else:
                errors.append(error)

        def time_left() -> float:
            return max(deadline - time.monotonic(), 0.001)

        with self._translated():
            for topic, count in partition_counts.items():
                require_partitions(topic, len(producer.list_topics(topic, time_left()).topics[topic].partitions), count)
                # Asking has refreshed the client's own count, so compare with the first one too.
                require_partitions(topic, self._first_counts.setdefault(topic, count), count)
            producer.begin_transaction()
            # A receipt has to wait for the interpreter's lock. The commit fails if any message did, with one or not.
            last = _last_of_each_partition(messages, partition_counts)
            for index, (topic, key, value) in enumerate(messages):
                if index in last:
                    producer.produce(topic, value, key.encode(), on_delivery=note)
                else:
                    producer.produce(topic, value, key.encode())
            if producer.flush(time_left()):
                errors.append(KafkaError(KafkaError._TIMED_OUT))
            if errors:
                raise KafkaException(errors[0])
            producer.commit_transaction(time_left())
        return ends

    def close(self) -> None:
        # The client's own `close` would wait to send what is queued.
        # A fenced producer may still have its fatal error to raise, which is of no use now.
        with suppress(DeliveryError, SettingsError), self._translated():
            self._producer.purge(blocking=False)
            self._producer.poll(0)
        del self._producer

    @contextmanager
    def _translated(self) -> Iterator[None]:
        kafka = f"Kafka at {self._settings.bootstrap_servers}"
        try:
            yield
        except (KafkaException, SystemError) as raised:
            error = _kafka_error(raised)
            cause = " ".join(error.str().split())[:300]
            if error.code() in _DENIED:
                raise SettingsError(
                    f"{kafka} denied access. Check the ACLs in docs/guides/kafka.md ({cause})."
                ) from None
            raise DeliveryError(f"A request to {kafka} failed ({cause}).") from None


def _kafka_error(raised: BaseException) -> KafkaError:
    """The client runs delivery callbacks with a fatal error already raised, which Python wraps in a `SystemError`."""
    cause: BaseException | None = raised
    while isinstance(cause, SystemError):
        cause = cause.__cause__
    if not isinstance(cause, KafkaException):
        raise raised
    error: KafkaError = cause.args[0]
    return error


def _last_of_each_partition(messages: Sequence[Message], partition_counts: Mapping[str, int]) -> set[int]:
    last: dict[str, dict[int, int]] = {topic: {} for topic in partition_counts}
    for index in reversed(range(len(messages))):
        topic, key, _ = messages[index]
        if len(last[topic]) < partition_counts[topic]:
            last[topic].setdefault(murmur2(key.encode(), partition_counts[topic]), index)
    return {index for found in last.values() for index in found.values()}


def _config(settings: KafkaSettings, transactional_id: str) -> dict[str, Any]:
    files = {"ca": settings.ca_file, "certificate": settings.cert_file, "key": settings.key_file}
    login = {"mechanism": settings.sasl_mechanism, "username": settings.username, "password": settings.password}
    return {
        "bootstrap.servers": settings.bootstrap_servers,
        "security.protocol": settings.security_protocol,
        **{f"ssl.{name}.location": str(path) for name, path in files.items() if path},
        **{f"sasl.{name}": value for name, value in login.items() if settings.logs_in},
        "client.id": "dfo-trade-engine",
        "transactional.id": transactional_id,
        "transaction.timeout.ms": settings.transaction_timeout_ms,
        # librdkafka's default places keys differently from Java.
        "partitioner": "murmur2_random",
        "allow.auto.create.topics": False,
        "message.max.bytes": 4 * 1024 * 1024,
        "batch.size": 512 * 1024,
        "linger.ms": 1000,
        "retry.backoff.ms": 10,
        "enable.metrics.push": False,
        # Its fatal errors reach us as exceptions. Queued, they stay out of the JSON lines on standard error.
        "log_level": 0,
        "log.queue": True,
    }
