"""The ICE sandbox over HTTP, with the controls that tests need."""

import threading
from collections import deque
from email.message import Message
from typing import Any, Self

from attrs import evolve, frozen

from dfo_sandbox.ice.api import CALLS, IceApi
from dfo_sandbox.ice.book import Book
from dfo_sandbox.ice.legs import decode
from dfo_sandbox.ice.quirks import Quirks
from dfo_sandbox.ice.replies import Reply
from dfo_sandbox.loopback import Handler, LoopbackServer

_PREFIX = "/IPA/Api/v1/"


@frozen(kw_only=True)
class Request:
    """A request as the server saw it, and the HTTP status that it got."""

    call: str
    body: Any
    """The parsed JSON. None if it was not JSON, and for a login, which holds a password."""
    status: int


class IceServer:
    """Serves a book on loopback for the length of a `with` block. Port 0 takes any free port."""

    def __init__(
        self,
        book: Book,
        *,
        port: int = 0,
        quirks: Quirks | None = None,
        username: str = "sandbox",
        password: str = "sandbox-password",
        log_size: int = 1000,
    ) -> None:
        self.book = book
        self.port = port
        self.quirks = quirks or Quirks()
        self.username = username
        self.password = password
        self._api = IceApi(book, username=username, password=password)
        self._lock = threading.Lock()
        self._scripts: dict[str, deque[Reply]] = {call: deque() for call in CALLS}
        self._log: deque[Request] = deque(maxlen=log_size)

    def __enter__(self) -> Self:
        self._http = LoopbackServer[IceServer](self.port, _Handler, self)
        self.port = self._http.port
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.stop()

    @property
    def url(self) -> str:
        """Scheme, host and port. The calls are under `/IPA/Api/v1/`."""
        return f"http://127.0.0.1:{self.port}"

    @property
    def variables(self) -> dict[str, str]:
        """The settings with which the product reaches it."""
        login = {"DFO_ICE_USERNAME": self.username, "DFO_ICE_PASSWORD": self.password}
        return {"DFO_ICE_URL": self.url, **login, "DFO_ICE_TIMEZONE": self.book.zone.key}

    def script(self, call: str, *replies: Reply, times: int = 1) -> None:
        """Answer the next requests of one call with these replies, `times` over, then honestly again."""
        if call not in CALLS:
            raise ValueError(f"ICE has no call {call!r}. Use one of {', '.join(CALLS)}.")
        with self._lock:
            self._scripts[call].extend(replies * times)

    def clear_scripts(self) -> None:
        with self._lock:
            for script in self._scripts.values():
                script.clear()

    def expire_tokens(self) -> None:
        self._api.expire_tokens()

    def requests(self, call: str | None = None) -> list[Request]:
        """Return the latest requests, oldest first, of one call or of all."""
        with self._lock:
            return [request for request in self._log if call in (None, request.call)]

    def clear_requests(self) -> None:
        with self._lock:
            self._log.clear()

    def _respond(self, path: str, headers: Message, body: bytes) -> Reply:
        call, request = path.removeprefix(_PREFIX), _parsed(body)
        with self._lock:
            script = self._scripts.get(call)
            reply = script.popleft() if script else Reply()
        if reply.body is None:
            honest = self._api.answer(call, request, headers["AuthenticationToken"], self.quirks)
            status = honest.status if reply.status == 200 else reply.status
            reply = evolve(reply, status=status, body=honest.body)
        logged = request if call in CALLS and call != "Authenticate" else None
        with self._lock:
            self._log.append(Request(call=call, body=logged, status=reply.status))
        return evolve(reply, delay_seconds=reply.delay_seconds + self.quirks.latency_seconds)


class _Handler(Handler[IceServer]):
    def do_POST(self) -> None:  # noqa: N802
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(411)
            return
        reply = self.server.sandbox._respond(self.path, self.headers, self.rfile.read(int(length)))
        self.server.stopping.wait(reply.delay_seconds)
        body = reply.body or b""
        sent = body[: len(body) // 2] if reply.halved or reply.hang_up else body
        promised = str(len(body if reply.hang_up else sent))
        headers = {"Content-Type": "application/json", "Content-Length": promised, **reply.headers}
        self.answer(reply.status, sent, headers)
        self.close_connection |= reply.hang_up


def _parsed(body: bytes) -> Any:
    try:
        return decode(body)
    except ValueError, RecursionError:
        return None
