"""A threaded keep-alive HTTP server on loopback, which stops at once however busy it is."""

import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any


class LoopbackServer[S](ThreadingTCPServer):
    """Serves from the moment it is made. Its handlers answer for `sandbox`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, handler: type[Handler[S]], sandbox: S) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.sandbox = sandbox
        self.port: int = self.server_address[1]
        self.stopping = threading.Event()
        self._connections: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), name="sandbox", daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def stop(self) -> None:
        self.shutdown()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.stopping.set()
        self.server_close()


class Handler[S](BaseHTTPRequestHandler):
    server: LoopbackServer[S]
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Clients time out and get killed: that is what the sandbox is for.
        with suppress(ConnectionError):
            super().handle()

    def answer(self, status: int, body: bytes, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay off standard error, which belongs to the program that runs the sandbox."""
