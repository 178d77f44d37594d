"""`IcePort` and `CounterpartyDirectory` over HTTP."""

import json
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Self
from urllib.request import getproxies, proxy_bypass

import httpx

from dfo_common.http import Call, Http, Reply, new_client
from dfo_ice.login import IceLogin
from dfo_ice.queries import query_for
from dfo_ice.settings import IceSettings
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.domain.mapping.leg import RawLeg
from dfo_trade_engine.feed.ports import IceError, IceRefusedError, Refusal, ReplyTooLargeError
from dfo_trade_engine.identifiers import IceLegId

MAX_SEARCH_BYTES = 4 * 2**20
MAX_TRADES_BYTES = 64 * 2**20
MAX_COUNTERPARTIES_BYTES = 64 * 2**20

_ROUNDS_AHEAD = 3
"""Enough queued batches to keep every connection busy while the caller commits a slice."""


class HttpIce:
    """Speaks to ICE, or to a gateway in front of it. Threads may share one.

    A `client` brings the host's own authentication, certificates and proxy, and is never changed or closed.
    Once `stop` is set, a call that has to wait its turn or back off raises `IceError`. Requests still go out
    and finish otherwise, so that the work in hand can.
    """

    def __init__(
        self, settings: IceSettings, client: httpx.Client | None = None, stop: threading.Event | None = None
    ) -> None:
        self._settings = settings
        self._owns_client = client is None
        if client is not None:
            _check_route(settings, client)
        self._client = client or new_client(settings.url, settings.ca_file, settings.PREFIX)
        http = Http(self._client, settings.url, settings.timeout_seconds)
        self._session = IceLogin(settings, http, stop or threading.Event())
        self._reader = self._session.reader
        self._pool = ThreadPoolExecutor(settings.concurrency, thread_name_prefix="dfo-ice-fetch")
        self._work_in_hand: set[threading.Event] = set()
        self._closed = False

    @property
    def source(self) -> str:
        return self._settings.host

    def search(self, search: Search) -> Sequence[IceLegId]:
        body = json.dumps({"query": query_for(search, self._settings)}).encode()
        call = Call(name="SearchTrades", path=self._settings.search_path, body=body, max_bytes=MAX_SEARCH_BYTES)
        return self._ask(call, self._reader.ids)

    def counterparties(self) -> Sequence[Counterparty]:
        path = self._settings.counterparties_path
        call = Call(name="GetCounterparties", path=path, body=b"{}", max_bytes=MAX_COUNTERPARTIES_BYTES)
        return self._ask(call, self._reader.counterparties)

    def fetch(self, batches: Iterable[Sequence[IceLegId]]) -> Generator[Sequence[RawLeg] | Refusal]:
        ahead: deque[Future[Reply | None]] = deque()
        with self._work() as abandoned:
            for request in self._requests(batches, abandoned):
                ahead.append(request)
                if len(ahead) > _ROUNDS_AHEAD * self._settings.concurrency:
                    yield self._legs(ahead.popleft().result())
            while ahead:
                yield self._legs(ahead.popleft().result())

    def close(self) -> None:
        """End the calls in progress and free the threads and connections."""
        self._closed = True
        for abandoned in self._work_in_hand.copy():
            abandoned.set()
        self._pool.shutdown()
        if self._owns_client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _requests(
        self, batches: Iterable[Sequence[IceLegId]], abandoned: threading.Event
    ) -> Iterator[Future[Reply | None]]:
        try:
            for batch in batches:
                self._check_open()
                yield self._pool.submit(copy_context().run, self._get_trades, list(batch), abandoned)
        except DfoError as error:
            # Drawing a batch may make a search. Its failure takes its place behind the replies before it.
            failed: Future[Reply | None] = Future()
            failed.set_exception(error)
            yield failed

    def _get_trades(self, leg_ids: list[IceLegId], abandoned: threading.Event) -> Reply | None:
        """Return the reply unparsed: as bytes it takes a fraction of the memory while it waits."""
        if not leg_ids:  # ICE might take an empty list to mean every leg
            return None
        body = json.dumps({"includeTradeFields": True, "tradeLegIds": leg_ids}).encode()
        call = Call(name="GetTrades", path=self._settings.trades_path, body=body, max_bytes=MAX_TRADES_BYTES)
        return self._session.send(call, abandoned)

    def _legs(self, reply: Reply | None) -> Sequence[RawLeg] | Refusal:
        try:
            return self._read(reply, self._reader.legs) if reply else []
        except (IceRefusedError, ReplyTooLargeError) as error:
            return Refusal(reason=str(error))

    def _ask[T](self, call: Call, read: Callable[[Reply], T]) -> T:
        with self._work() as abandoned:
            return self._read(self._session.send(call, abandoned), read)

    def _read[T](self, reply: Reply, read: Callable[[Reply], T]) -> T:
        try:
            return read(reply)
        except IceRefusedError:
            self._session.doubt_token()
            raise

    @contextmanager
    def _work(self) -> Iterator[threading.Event]:
        """Yield an event that is set when the block ends or the adapter closes."""
        abandoned = threading.Event()
        self._work_in_hand.add(abandoned)
        try:
            self._check_open()
            yield abandoned
        finally:
            abandoned.set()
            self._work_in_hand.discard(abandoned)

    def _check_open(self) -> None:
        if self._closed:
            raise IceError("The connection to ICE has been closed.")


def _check_route(settings: IceSettings, client: httpx.Client) -> None:
    """Hold a host's client to the rule on plain HTTP, as far as it can be seen from outside."""
    if not (settings.username or client.auth or "Authorization" in client.headers):
        return
    if not settings.is_loopback:
        settings.require_encryption(f"to {settings.host}")
    elif client.trust_env and getproxies().keys() & {"http", "all"} and not proxy_bypass(settings.host):
        settings.require_encryption("through the proxy named in the environment")
