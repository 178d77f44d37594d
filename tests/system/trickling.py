"""A server on loopback that is never silent for long, and never finishes."""

import socket
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace


def trickle(connection):
    """Send a byte every 20 ms, for far longer than any test's deadline."""
    for _ in range(1_000):
        connection.sendall(b"2")
        time.sleep(0.02)


@contextmanager
def trickling_server(answer):
    """Serve one connection with `answer(connection)`. `was_cut` is set if the client breaks it off."""

    def serve():
        try:
            with listener.accept()[0] as connection:
                answer(connection)
        except ConnectionError:
            server.was_cut.set()
        finally:
            server.ended.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = SimpleNamespace(port=listener.getsockname()[1], was_cut=threading.Event(), ended=threading.Event())
        threading.Thread(target=serve, daemon=True).start()
        yield server
