import socketserver
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler

import pytest

from dfo_ice import HttpIce, IceSettings
from dfo_sandbox.ice import Book, IceServer
from dfo_trade_engine.testing.builders import a_leg
from dfo_trade_engine.testing.contracts.ice import ZONE


@pytest.fixture
def server():
    with IceServer(Book(zone=ZONE.key), password='s3cret "pä55"/word') as running:
        yield running


@pytest.fixture
def legs(server):
    """Put the legs 0 to 19 in the sandbox."""
    server.book.load(a_leg(tradeLegId=leg_id) for leg_id in range(20))


@pytest.fixture
def connect(server):
    """Return a function that makes an adapter to the sandbox, with some settings changed."""
    with ExitStack() as opened:

        def make(client=None, stop=None, **changes):
            usual = {"url": server.url, "timezone": ZONE.key, "username": server.username, "password": server.password}
            return opened.enter_context(HttpIce(IceSettings(**usual | changes), client, stop))

        yield make


@pytest.fixture
def ice(connect):
    return connect()


@pytest.fixture
def raw_server():
    """Return a function that serves POSTs on loopback with `answer(handler)`, and gives the port."""
    with ExitStack() as running:

        def serve(answer, tls=None):
            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    self.body = self.rfile.read(int(self.headers["Content-Length"]))
                    with suppress(OSError):
                        answer(self)

            http = running.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
            http.daemon_threads = True
            if tls:
                http.socket = tls.wrap_socket(http.socket, server_side=True)
            threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
            running.callback(http.shutdown)
            return http.server_address[1]

        yield serve
