"""One HTTP request, with a deadline on all of it and a limit on the size of its reply."""

import json
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.request import getproxies, proxy_bypass

import httpx
from attrs import field, frozen

from dfo_ice.pacing import GLANCE_SECONDS, AbandonedError
from dfo_ice.settings import IceSettings
from dfo_trade_engine.errors import SettingsError

_MAX_ERROR_BYTES = 65_536
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json", "Accept-Encoding": "gzip"}


@frozen(kw_only=True)
class Call:
    name: str
    path: str
    body: Mapping[str, object] = field(repr=False)
    max_bytes: int


@frozen(kw_only=True)
class Reply:
    call: Call
    status: int
    body: bytes | None = field(repr=False)
    """None if it was over the limit."""
    retry_after: float | None = None


class NoReplyError(Exception):
    """No whole reply came. The text is the network's and has yet to be cleaned."""


class Transport:
    def __init__(self, settings: IceSettings, client: httpx.Client | None) -> None:
        if client is not None:
            _check_route(settings, client)
        self._settings = settings
        self._owns_client = client is None
        self._client = client or _new_client(settings)

    def post(self, call: Call, token: str | None, abandoned: threading.Event) -> Reply:
        # httpx times each read and not the request, so a server that trickles its headers could hold a
        # caller for hours. The request gets a thread of its own, which the caller can walk away from.
        deadline = time.monotonic() + self._settings.timeout_seconds
        outcome: Future[Reply] = Future()

        def exchange() -> None:
            try:
                outcome.set_result(self._exchange(call, token, deadline, abandoned))
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.set_exception(error)

        threading.Thread(target=copy_context().run, args=(exchange,), name="dfo-ice-request", daemon=True).start()
        while not wait([outcome], GLANCE_SECONDS).done:
            self._check_time(deadline, abandoned)
        return outcome.result()

    def close(self) -> None:
        if self._owns_client:
            self._client.close()

    def _exchange(self, call: Call, token: str | None, deadline: float, abandoned: threading.Event) -> Reply:
        try:
            with self._client.stream(
                "POST",
                self._settings.url.rstrip("/") + call.path,
                content=json.dumps(call.body).encode(),
                headers=_HEADERS | ({"AuthenticationToken": token} if token else {}),
                timeout=self._settings.timeout_seconds,
                follow_redirects=False,
            ) as response:
                limit = call.max_bytes if response.status_code == httpx.codes.OK else _MAX_ERROR_BYTES
                body = self._read(response, limit, deadline, abandoned)
        except httpx.HTTPStatusError as error:  # from a hook on the host's client
            response, body = error.response, b""
        except httpx.TimeoutException:
            raise self._timed_out() from None
        except httpx.ProtocolError as error:
            # After the colon come the offending bytes, which may be a secret's.
            raise NoReplyError(str(error).partition(":")[0]) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise NoReplyError(str(error) or type(error).__name__) from None
        # A response and its stream refer to each other, and would otherwise wait for the cycle collector.
        response.stream = httpx.ByteStream(b"")
        return Reply(call=call, status=response.status_code, body=body, retry_after=_retry_after(response.headers))

    def _read(self, response: httpx.Response, limit: int, deadline: float, abandoned: threading.Event) -> bytes | None:
        encoding = response.headers.get("Content-Encoding", "identity").lower()
        if encoding in ("gzip", "deflate") and isinstance(response.stream, httpx.SyncByteStream):
            response.stream = _SmallPieces(response.stream)
        elif encoding not in ("identity", ""):
            raise NoReplyError("the reply is compressed in a way that we did not ask for")
        chunks, size = [], 0
        for chunk in response.iter_bytes():
            self._check_time(deadline, abandoned)
            if (size := size + len(chunk)) > limit:
                return None
            chunks.append(chunk)
        return b"".join(chunks)

    def _check_time(self, deadline: float, abandoned: threading.Event) -> None:
        if abandoned.is_set():
            raise AbandonedError
        if time.monotonic() > deadline:
            raise self._timed_out()

    def _timed_out(self) -> NoReplyError:
        return NoReplyError(f"timed out after {self._settings.timeout_seconds:g} s")


class _SmallPieces(httpx.SyncByteStream):
    """httpx inflates whatever one read returns, up to a thousandfold. Fed like this, it overshoots by 2 MB at most."""

    _SIZE = 2_048

    def __init__(self, stream: httpx.SyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            for start in range(0, len(chunk), self._SIZE):
                yield chunk[start : start + self._SIZE]

    def close(self) -> None:
        self._stream.close()


def _new_client(settings: IceSettings) -> httpx.Client:
    try:
        trust = _trust(settings)
    except OSError as error:
        source = f"DFO_ICE_CA_FILE ({str(settings.ca_file)!r})" if settings.ca_file else "SSL_CERT_FILE"
        raise SettingsError(f"{source} cannot be read as PEM certificates: {error.strerror}.") from error
    try:
        # A proxy from the environment would carry a loopback request, and its credentials, off this machine.
        return httpx.Client(verify=trust, trust_env=not settings.is_loopback)
    except ValueError, ImportError, httpx.InvalidURL:
        raise SettingsError("HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY has a value that cannot be used.") from None


def _trust(settings: IceSettings) -> ssl.SSLContext:
    if settings.ca_file:
        return ssl.create_default_context(cafile=settings.ca_file)
    # Loading the usual authorities is slow, and plain HTTP can do with a context that trusts nobody.
    is_plain = httpx.URL(settings.url).scheme == "http"
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else httpx.create_ssl_context()


def _check_route(settings: IceSettings, client: httpx.Client) -> None:
    """Hold a host's client to the rule on plain HTTP, as far as it can be seen from outside."""
    if not (settings.username or client.auth or "Authorization" in client.headers):
        return
    if not settings.is_loopback:
        settings.require_encryption(f"to {settings.host}")
    elif client.trust_env and getproxies().keys() & {"http", "all"} and not proxy_bypass(settings.host):
        settings.require_encryption("through the proxy named in the environment")


def _retry_after(headers: httpx.Headers) -> float | None:
    asked = headers.get("Retry-After", "").strip()
    if asked.isascii() and asked.replace(".", "", 1).isdigit():
        return float(asked)
    if until := _http_date(asked):
        # Measured on the server's clock where it shows it, since ours may differ.
        return max(0.0, (until - (_http_date(headers.get("Date", "")) or datetime.now(UTC))).total_seconds())
    return None


def _http_date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
