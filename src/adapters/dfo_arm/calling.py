"""One HTTP request, with a deadline on all of it and a limit on the size of its reply."""

import ssl
import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import httpx

from dfo_arm.settings import Endpoint
from dfo_trade_engine.errors import SettingsError


class Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


class NoReplyError(Exception):
    def __init__(self, cause: str, *, was_sent: bool = True) -> None:
        super().__init__(cause)
        self.was_sent = was_sent


class Caller:
    def __init__(self, endpoint: Endpoint, max_bytes: int) -> None:
        self._seconds, self._max_bytes = endpoint.timeout_seconds, max_bytes
        login = {"Authorization": f"Bearer {endpoint.token}"} if endpoint.token else {}
        try:
            self._client = httpx.Client(
                base_url=endpoint.url,
                headers={"Accept-Encoding": "identity", **login},
                timeout=self._seconds,
                verify=ssl.create_default_context(cafile=endpoint.ca_file) if endpoint.ca_file else True,
                limits=httpx.Limits(max_connections=None),
                trust_env=not endpoint.is_loopback,
            )
        except (OSError, ValueError, httpx.InvalidURL) as error:
            raise SettingsError(
                f"The URL, CA file or proxy for {endpoint.host} cannot be used ({type(error).__name__})."
            ) from None

    def call(self, request: httpx.Request) -> Reply:
        """httpx times each read and not the request, so it runs on a thread that the caller can walk away from."""
        outcome: Future[Reply] = Future()

        def exchange() -> None:
            try:
                outcome.set_result(self._exchange(request))
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                outcome.set_exception(error)

        threading.Thread(target=exchange, name="dfo-request", daemon=True).start()
        try:
            return outcome.result(self._seconds)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise NoReplyError(f"no connection ({type(error).__name__})", was_sent=False) from None
        except (TimeoutError, httpx.HTTPError) as error:
            raise NoReplyError(f"no whole reply ({type(error).__name__})") from None

    def get(self, path: str, **query: str) -> Reply:
        return self.call(self._client.build_request("GET", path, params=query))

    def put(self, path: str, xml: bytes) -> Reply:
        headers = {"Content-Type": "application/xml"}
        return self.call(self._client.build_request("PUT", path, content=xml, headers=headers))

    def close(self) -> None:
        self._client.close()

    def _exchange(self, request: httpx.Request) -> Reply:
        deadline, body = time.monotonic() + self._seconds, bytearray()
        response = self._client.send(request, stream=True)
        try:
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > self._max_bytes or time.monotonic() > deadline:
                    raise NoReplyError("a reply that is too large or too slow")
        finally:
            response.close()
        return Reply(response.status_code, response.headers, bytes(body))
