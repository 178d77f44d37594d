"""The ARM and reference data over HTTP, on loopback."""

import json
import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from urllib.parse import parse_qs, urlsplit

from dfo_sandbox.arm.references import FIRM_LEI, invent_reference
from dfo_sandbox.arm.register import Register, read_records
from dfo_sandbox.loopback import Handler, LoopbackServer

_WINDOW_SECONDS = 60


@dataclass
class Faults:
    """Any may be changed at any time."""

    down: bool = False
    """Every call to the ARM gets a 503."""
    refused: float = 0
    """The share of files that get a 503, and are not taken."""
    dropped_replies: float = 0
    """The share of files that are taken, and get no reply."""
    feedback: bytes | None = None
    """Sent in place of all honest feedback."""
    late_feedback: bool = False
    """A file gets a 202, and its feedback has to be asked for."""
    reports_per_minute: int | None = None


class Receipt(NamedTuple):
    at: float
    records: list[str]


class _Reply(NamedTuple):
    status: int
    body: bytes = b""
    retry_after: int | None = None


@dataclass
class ArmServer:
    port: int = 0
    faults: Faults = field(default_factory=Faults)
    register: Register = field(default_factory=Register)
    reference: Callable[[str, str], dict[str, str] | None] = invent_reference
    timer: Callable[[], float] = time.time
    on_step: Callable[[str], object] = lambda _: None
    """Told when a file has `arrived` and when it is `taken`, while its sender waits."""
    seed: int = 0
    receipts: list[Receipt] = field(default_factory=list, init=False)
    throttled: int = field(default=0, init=False)

    def __enter__(self) -> Self:
        self._lock, self._random = threading.Lock(), random.Random(self.seed)
        self._window: deque[Receipt] = deque()
        self._http = LoopbackServer[ArmServer](self.port, _Handler, self)
        return self

    def __exit__(self, *_: object) -> None:
        self.faults.down = True
        self._http.stop()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._http.port}"

    @property
    def variables(self) -> dict[str, str]:
        """The settings with which the product reaches it, as the firm that it knows."""
        firm = {"DFO_REGULATORY_LEI": FIRM_LEI, "DFO_REGULATORY_COUNTRY": "GB"}
        return {"DFO_ARM_URL": self.url, "DFO_REFERENCE_URL": f"{self.url}/reference", **firm}

    def _submit(self, file_id: str, xml: bytes) -> _Reply | None:
        self.on_step("arrived")
        records = read_records(xml)
        with self._lock:
            if self.faults.down or self._random.random() < self.faults.refused:
                return _Reply(503)
            if records is None:
                return _Reply(400)
            if wait := self._wait_for_room(len(records)):
                self.throttled += 1
                return _Reply(429, retry_after=wait)
            self.receipts.append(Receipt(self.timer(), [record.id for record in records]))
            self._window.append(self.receipts[-1])
            if file_id not in self.register.files:
                self.register.take(file_id, records)
            is_dropped = self._random.random() < self.faults.dropped_replies
        self.on_step("taken")
        if is_dropped:
            return None
        return _Reply(202) if self.faults.late_feedback else self._advise(file_id)

    def _advise(self, file_id: str) -> _Reply:
        with self._lock:
            if self.faults.down:
                return _Reply(503)
            if file_id not in self.register.files:
                return _Reply(404)
            return _Reply(200, self.faults.feedback or self.register.advice(file_id))

    def _wait_for_room(self, size: int) -> int:
        limit, opens = self.faults.reports_per_minute, self.timer() - _WINDOW_SECONDS
        while self._window and self._window[0].at <= opens:
            self._window.popleft()
        if limit is None or size + sum(len(receipt.records) for receipt in self._window) <= limit:
            return 0
        return math.ceil(self._window[0].at - opens) if self._window else 1


class _Handler(Handler[ArmServer]):
    def do_PUT(self) -> None:  # noqa: N802
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and self.path.startswith("/files/")):
            self.send_error(404 if length.isdecimal() else 411)
        elif len(xml := self.rfile.read(int(length))) == int(length):
            self._send(self.server.sandbox._submit(self.path.removeprefix("/files/"), xml))

    def do_GET(self) -> None:  # noqa: N802
        arm, url = self.server.sandbox, urlsplit(self.path)
        area, _, name = url.path.removeprefix("/").partition("/")
        if area == "files":
            self._send(arm._advise(name))
        elif area == "reference" and (found := arm.reference(name, parse_qs(url.query).get("key", [""])[0])):
            self._send(_Reply(200, json.dumps(found).encode()))
        else:
            self._send(_Reply(404))

    def _send(self, reply: _Reply | None) -> None:
        if reply is None:
            self.close_connection = True
        else:
            self.answer(reply.status, reply.body, {"Retry-After": str(reply.retry_after)} if reply.retry_after else {})
