"""Subclasses that correct faults of kafka-python 3.0. Only this module and `member` touch its private parts."""

import socket
import ssl
from typing import Any

from kafka import KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from dfo_kafka.settings import KafkaSettings

_READ_BYTES = 256 * 1024


def is_refused_login(error: Exception | None) -> bool:
    return isinstance(error, errors.SaslAuthenticationFailedError | errors.UnsupportedSaslMechanismError)


def is_untrusted_certificate(error: Exception | None) -> bool:
    # Only the text of the TLS error is passed on.
    return "CERTIFICATE_VERIFY_FAILED" in str(error)


class Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Remembers why connecting failed, which kafka-python only logs before it tries again."""

    def __init__(self, settings: KafkaSettings, selector: NetworkSelector, /, **config: Any) -> None:
        super().__init__(selector, **config)
        self._settings = settings
        self.last_failure: Exception | None = None
        # The option of this name never reaches the metadata requests.
        self.cluster.config["allow_auto_create_topics"] = False

    def bootstrap(self, *args: Any, **kwargs: Any) -> None:
        super().bootstrap(*args, **kwargs)
        self._settings.require_private_login(broker.host for broker in self.cluster.brokers())

    def get_connection(self, *args: Any, **kwargs: Any) -> Any:
        connection = super().get_connection(*args, **kwargs)
        if not connection.init_future.is_done:
            connection.init_future.add_both(self._note)
        return connection

    async def _build_transport(self, *args: Any, **kwargs: Any) -> Any:
        transport = await super()._build_transport(*args, **kwargs)
        transport._sock_recv = lambda: _receive(transport._sock)
        return transport

    def _note(self, outcome: object) -> None:
        if self.closed:
            return
        self.last_failure = failure = outcome if isinstance(outcome, Exception) else None
        if not self.bootstrapped and (is_refused_login(failure) or is_untrusted_certificate(failure)):
            # Ends the bootstrap, which would repeat a wrong password until its time ran out.
            self.close()


def _receive(connection: socket.socket) -> tuple[bytes, Exception | None]:
    """The original reads 4 KB at a time, and waits for the interpreter's lock after each read."""
    parts: list[bytes] = []
    error: Exception | None = None
    try:
        while part := connection.recv(_READ_BYTES):
            parts.append(part)
        error = errors.KafkaConnectionError("socket disconnected")
    except BlockingIOError, InterruptedError, ssl.SSLWantReadError, ssl.SSLWantWriteError:
        pass
    except (OSError, ValueError) as cause:
        error = errors.KafkaConnectionError(cause)
    # A broker refuses a login and hangs up. Given together, the refusal would be thrown away.
    return b"".join(parts), None if parts else error


class Network(KafkaNetClient):  # type: ignore[misc]
    """The network layer that a client is given as its `kafka_client`."""

    def __init__(self, settings: KafkaSettings, **config: Any) -> None:
        selector = NetworkSelector(**config)
        self.connections = Connections(settings, selector, **config)
        super().__init__(net=selector, manager=self.connections)
        # A group consumer takes any delay to mean that its coordinator is dead.
        self._least_delay_ms = 10 if config.get("metric_group_prefix") == "producer" else 0

    def connection_delay(self, node_id: int) -> float:
        """Return milliseconds, as the producer expects. Given seconds or zero, it spins while a broker is down."""
        return max(1000 * float(self.connections.connection_delay(node_id)), self._least_delay_ms)

    def request(self, node_id: int, request: Any) -> Any:
        """Return a broker's response to a request for which no client has a method."""
        return self.connections.run(self.connections.send, request, node_id)


class Producer(KafkaProducer):  # type: ignore[misc]
    """A producer that leaves no thread behind when its broker is gone."""

    def commit_transaction(self) -> None:
        """Commit within `max_block_ms`, where the original waits for ever."""
        outcome = self._transaction_manager.begin_commit()
        self._sender.wakeup()
        if not outcome.wait(self.config["max_block_ms"]):
            raise errors.KafkaTimeoutError("commit")

    def close(self, *args: Any, **kwargs: Any) -> None:
        """Drop what is unsent. With a batch unsent, the original raises and goes on retrying."""
        if hasattr(self, "_sender"):
            self._sender.force_close()
        super().close(*args, **kwargs)
