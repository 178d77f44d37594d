"""One HTTP request, with a deadline on all of it and a limit on the size of its reply."""

import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx
from attrs import field, frozen

from dfo_common.addresses import host_of, is_loopback
from dfo_common.deadline import DeadlineError, raise_if_late, within
from dfo_common.tls import tls_context
from dfo_trade_engine.errors import SettingsError

_MAX_ERROR_BYTES = 65_536


@frozen(kw_only=True)
class Call:
    name: str
    """What a message calls it."""
    method: str = "POST"
    path: str
    body: bytes | None = field(default=None, repr=False)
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

    def __init__(self, text: str, cause: Exception) -> None:
        super().__init__(text)
        self.kind = type(cause).__name__
        self.was_sent = not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)


@frozen
class Http:
    """Calls one server. Threads may share it."""

    client: httpx.Client
    url: str
    timeout_seconds: float

    def send(self, call: Call, headers: Mapping[str, str], abandoned: threading.Event | None = None) -> Reply:
        """Return a reply of any status, or raise `NoReplyError`. A redirect is not followed."""
        seconds = self.timeout_seconds
        try:
            return within(seconds, lambda: self._exchange(call, headers), name="dfo-request", abandoned=abandoned)
        except (DeadlineError, httpx.TimeoutException) as error:
            raise NoReplyError(f"timed out after {seconds:g} s", error) from None
        except httpx.ProtocolError as error:
            # After the colon come the offending bytes, which may be a secret's.
            raise NoReplyError(str(error).partition(":")[0], error) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise NoReplyError(str(error) or type(error).__name__, error) from None

    def _exchange(self, call: Call, headers: Mapping[str, str]) -> Reply:
        try:
            with self.client.stream(
                call.method,
                self.url.rstrip("/") + call.path,
                content=call.body,
                headers=headers,
                timeout=self.timeout_seconds,
                follow_redirects=False,
            ) as response:
                body = _read(response, call.max_bytes if response.status_code == httpx.codes.OK else _MAX_ERROR_BYTES)
        except httpx.HTTPStatusError as error:  # from a hook on the host's client
            response, body = error.response, b""
        # A response and its stream refer to each other, and would otherwise wait for the cycle collector.
        response.stream = httpx.ByteStream(b"")
        return Reply(call=call, status=response.status_code, body=body, retry_after=_retry_after(response.headers))


def new_client(url: str, ca_file: Path | None, prefix: str) -> httpx.Client:
    """Return a client for this URL alone. `prefix` is that of the variables which gave the URL and the file."""
    try:
        return httpx.Client(
            verify=tls_context(ca_file, prefix) if ca_file else _usual_trust(url),
            limits=httpx.Limits(max_connections=None),
            # A proxy from the environment would carry a loopback request, and its credentials, off this machine.
            trust_env=not is_loopback(host_of(url)),
        )
    except OSError as error:
        raise SettingsError(f"SSL_CERT_FILE cannot be read as PEM certificates: {error.strerror}.") from error
    except ValueError, ImportError, httpx.InvalidURL:
        proxies = "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY"
        raise SettingsError(f"{prefix}_URL, {proxies} has a value that cannot be used.") from None


def _usual_trust(url: str) -> ssl.SSLContext:
    # Loading the usual authorities is slow, and plain HTTP can do with a context that trusts nobody.
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if httpx.URL(url).scheme == "http" else httpx.create_ssl_context()


def _read(response: httpx.Response, limit: int) -> bytes | None:
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding in ("gzip", "deflate") and isinstance(response.stream, httpx.SyncByteStream):
        response.stream = _SmallPieces(response.stream)
    elif encoding not in ("identity", ""):
        raise httpx.DecodingError("the reply is compressed in a way that we did not ask for")
    chunks, size = [], 0
    for chunk in response.iter_bytes():
        raise_if_late()
        if (size := size + len(chunk)) > limit:
            return None
        chunks.append(chunk)
    return b"".join(chunks)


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
