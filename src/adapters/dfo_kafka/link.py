"""One kafka-python client behind a deadline, with its errors translated in one place."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from attrs import frozen
from kafka import errors

from dfo_common.deadline import within
from dfo_kafka.config import client_config
from dfo_kafka.corrections import Network, is_refused_login, is_untrusted_certificate
from dfo_kafka.settings import KafkaSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.errors import DfoError, SettingsError

_CLOSE_SECONDS = 1


class Link:
    """Connects on its first call and closes for good on its first error, after which a client is unsound.

    Calls run on daemon threads, since kafka-python's own time-outs do not bound a flush, a commit or a close.
    """

    def __init__(self, settings: KafkaSettings, client_class: Any, **own: Any) -> None:
        self._settings = settings
        self._client_class = client_class
        self._config = client_config(settings, client_class, **own)
        self._thread_name = f"{self._config['client_id']}-call"
        self._client: Any = None
        self.network: Network | None = None
        self.closed = False
        for name in list(logging.root.manager.loggerDict):
            if name.startswith("kafka."):
                logging.getLogger(name).addFilter(_NoDebugFrom(self._config["client_id"]))

    def call[T](self, work: Callable[[Any], T]) -> T:
        """Return `work(client)`, or raise `DeliveryError` or `SettingsError` within the deadline."""
        if self.closed:
            raise DeliveryError("The connection to Kafka is closed.")
        try:
            return within(self._settings.deadline_seconds, lambda: work(self._connected()), name=self._thread_name)
        except BaseException as error:
            translated = self._translated(error) if isinstance(error, Exception) else error
            self.close()
            if translated is error:
                raise
            raise translated from error

    def close(self) -> None:
        """Drop whatever is unsent. The broker aborts an unfinished transaction."""
        if not self.closed:
            self.closed = True
            with suppress(Exception):
                within(_CLOSE_SECONDS, self._shut_down, name=self._thread_name)

    def _connected(self) -> Any:
        if self._client is None:
            try:
                self._client = self._client_class(**self._config, kafka_client=self._open_network)
            finally:
                # A constructor that fails, or outlasts the deadline, leaves its thread and sockets behind.
                if self._client is None or self.closed:
                    self._shut_down()
        return self._client

    def _open_network(self, **config: Any) -> Network:
        self.network = Network(self._settings, **config)
        return self.network

    def _shut_down(self) -> None:
        if self._client is not None:
            self._client.close()
        elif self.network is not None:
            self.network.close()

    def _translated(self, error: Exception) -> DfoError:
        if isinstance(error, DfoError):
            return error
        kafka = f"Kafka at {self._settings.bootstrap_servers}"
        if isinstance(error, TimeoutError | errors.KafkaTimeoutError):
            cause = self.network.connections.last_failure if self.network else None
            if cause is None or not (is_refused_login(cause) or is_untrusted_certificate(cause)):
                seconds = self._settings.deadline_seconds
                return DeliveryError(f"{kafka} did not answer within {seconds:g} seconds{_aside(cause)}.")
            error = cause
        # A producer wraps the error that disabled it.
        error = next((wrapped for wrapped in error.args if isinstance(wrapped, errors.KafkaError)), error)
        if is_refused_login(error):
            return SettingsError(
                f"{kafka} refused the {self._settings.sasl_mechanism} login. Check the mechanism and credentials."
            )
        if is_untrusted_certificate(error):
            return SettingsError(f"{kafka} has an untrusted certificate. Check DFO_KAFKA_CA_FILE{_aside(error)}.")
        if isinstance(error, errors.AuthorizationError):
            return SettingsError(f"{kafka} denied access. Check the ACLs in docs/guides/kafka.md{_aside(error)}.")
        if isinstance(error, errors.KafkaConfigurationError | ValueError):
            return SettingsError(f"A setting for {kafka} is wrong{_aside(error)}.")
        if isinstance(error, errors.ProducerFencedError | errors.InvalidProducerEpochError):
            return DeliveryError(f"{kafka} has fenced this publisher: another claimed the stream, or it was too slow.")
        return DeliveryError(f"A request to {kafka} failed{_aside(error)}.")


@frozen
class _NoDebugFrom:
    """Drops the DEBUG lines, which quote payloads and passwords, of our threads. The host's own clients keep theirs."""

    client_id: str

    def filter(self, record: logging.LogRecord) -> bool:
        return record.levelno > logging.DEBUG or self.client_id not in (record.threadName or "")


def _aside(error: BaseException | None) -> str:
    return f" ({' '.join(str(error).split())[:300] or type(error).__name__})" if error else ""
