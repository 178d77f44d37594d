"""HTTP replies, and the bad ones that a test can script."""

from collections.abc import Mapping
from typing import Self

from attrs import frozen

from dfo_sandbox.ice.legs import encode


@frozen(kw_only=True)
class Reply:
    """What to send in answer to one request."""

    status: int = 200
    body: bytes | None = None
    """None stands for the honest answer."""
    headers: Mapping[str, str] = frozendict()
    delay_seconds: float = 0
    halved: bool = False
    """Send only the first half of the body, as a complete HTTP message."""
    hang_up: bool = False
    """Close the connection halfway through the promised body."""

    @classmethod
    def failure(cls, message: str = "Refused.", *, status: int = 200, request_id: str = "scripted") -> Self:
        """ICE's `Failure`, by default inside an HTTP 200."""
        body = encode({"status": "Failure", "requestId": request_id, "message": message})
        return cls(status=status, body=body)

    @classmethod
    def too_many_requests(cls, retry_after: int | str | None = None) -> Self:
        """A 429, whose `Retry-After` is seconds, an HTTP date, or absent."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return cls(status=429, body=b"", headers=headers)

    @classmethod
    def server_error(cls, status: int = 500) -> Self:
        return cls.failure("Internal error.", status=status)

    @classmethod
    def html_page(cls, status: int = 200) -> Self:
        page = b"<!doctype html><html><body><h1>Down for maintenance</h1></body></html>"
        return cls(status=status, body=page, headers={"Content-Type": "text/html"})

    @classmethod
    def cut_off(cls) -> Self:
        """Half of the honest JSON."""
        return cls(halved=True)

    @classmethod
    def stall(cls, seconds: float = 3600) -> Self:
        """The honest answer as it was when the request came, sent late."""
        return cls(delay_seconds=seconds)
