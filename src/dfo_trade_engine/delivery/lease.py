"""The lease lets one process at a time do a stream's work."""

from collections.abc import Iterator
from contextlib import contextmanager

from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.delivery.ports import StreamRepo


@contextmanager
def require_lease(repo: StreamRepo, otherwise: str = "Another process holds the lease.") -> Iterator[Lease]:
    """Hold the lease through the block, or raise `LeaseHeldError` with those words."""
    with repo.lease() as lease:
        if lease is None:
            raise LeaseHeldError(otherwise)
        yield lease
