"""Serves a few plain-text pages from background threads."""

import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

from dfo_runner.monitoring.settings import MonitorSettings
from dfo_trade_engine.errors import SettingsError

type Page = Callable[[], tuple[HTTPStatus, bytes]]

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, settings: MonitorSettings, pages: Mapping[str, Page]) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        self.pages = pages
        super().__init__((settings.host, settings.port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        pages = self.server.pages
        page = pages.get(self.path.partition("?")[0])
        status, body = page() if page else (HTTPStatus.NOT_FOUND, f"Try {', '.join(pages)}.\n".encode())
        self.send_response(status)
        self.send_header("Content-Type", _PROMETHEUS_TEXT)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # A scraper that gave up is no fault of ours.
            self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        """Probes come every few seconds, and would drown the log."""


@contextmanager
def serving(settings: MonitorSettings, pages: Mapping[str, Page]) -> Iterator[str]:
    """Yield the URL under which the pages are served."""
    try:
        server = _Server(settings, pages)
    except (OSError, TypeError) as error:
        raise SettingsError(
            f"Cannot serve metrics on {settings.host} port {settings.port}: {getattr(error, 'strerror', error)}. "
            "Change DFO_MONITOR_HOST or DFO_MONITOR_PORT."
        ) from None
    with server:
        Thread(target=server.serve_forever, args=(0.1,), name="dfo-monitor", daemon=True).start()
        try:
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            yield f"http://{host}:{server.server_address[1]}"
        finally:
            server.shutdown()
