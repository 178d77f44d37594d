"""A threaded keep-alive HTTP server on loopback, which stops at once however busy it is."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from dfo_sandbox.ice.replies import Reply

type Responder = Callable[[str, Message, bytes], Reply]
"""Answers a POST, given its path, headers and body."""


class LoopbackServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, respond: Responder) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.stopping = threading.Event()
        self._connections: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), name="ice-sandbox", daemon=True).start()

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


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Clients time out and get killed: that is what the sandbox is for.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(411)
            return
        reply = self.server.respond(self.path, self.headers, self.rfile.read(int(length)))
        self.server.stopping.wait(reply.delay_seconds)
        self._send(reply)

    def _send(self, reply: Reply) -> None:
        body = reply.body or b""
        sent = body[: len(body) // 2] if reply.halved or reply.hang_up else body
        length = len(body if reply.hang_up else sent)
        self.send_response_only(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(length), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(sent)
        self.close_connection |= reply.hang_up

    def log_message(self, format: str, *args: Any) -> None:
        """Stay off standard error, which belongs to the program that runs the sandbox."""
