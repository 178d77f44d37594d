"""The ports of one process. Each call passes a gate, where the process may fail, die or stand still."""

from collections import deque
from contextlib import contextmanager

from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.feed.ports import IceError
from dfo_trade_engine.testing.publisher import InMemoryPublisher

GATES = {
    "search": IceError,
    "fetch": IceError,
    "directory": IceError,
    "lease": StorageError,
    "read": StorageError,
    "begin": StorageError,
    "commit": StorageError,
    "committed": StorageError,
    "look at topic": DeliveryError,
    "claim": DeliveryError,
    "claimed": DeliveryError,
    "publish": DeliveryError,
    "half published": DeliveryError,
    "published": DeliveryError,
}
"""The error that each gate fails with. At a gate named in the past tense the call has already taken effect."""


class GatedIce:
    source = "ice.test"

    def __init__(self, ice, process):
        self._ice = ice
        self._process = process

    def counterparties(self):
        self._process.gate("directory")
        return self._ice.counterparties()

    def search(self, search):
        self._process.gate("search")
        return self._ice.search(search, self._process)

    def fetch(self, batches):
        """Keep a reply in hand, as the real adapter does, so that it can grow old before it is used."""
        ready = deque()
        for batch in batches:
            try:
                self._process.gate("fetch")
            except IceError:
                yield from ready
                raise
            ready.append(self._ice.fetch(list(batch), self._process))
            if len(ready) > 1:
                yield ready.popleft()
        yield from ready


class GatedRepo:
    def __init__(self, repo, process):
        self._repo = repo
        self._process = process

    @contextmanager
    def lease(self):
        self._process.gate("lease")
        # A killed process gives nothing up, so its lease must run out. Holding on to the block keeps it open.
        block = self._process.lease_block = self._repo.lease()
        try:
            yield block.__enter__()
        finally:
            if not self._process.killed:
                block.__exit__(None, None, None)

    @contextmanager
    def transaction(self, lease):
        self._process.gate("begin")
        with self._repo.transaction(lease) as transaction:
            self._process.in_transaction = True
            try:
                yield transaction
                self._process.gate("commit")
            finally:
                self._process.in_transaction = False
        self._process.gate("committed")

    def reading(self):
        self._process.gate("read")
        return self._repo.reading()


class GatedPublisher(InMemoryPublisher):
    def __init__(self, broker, process, on_landing):
        super().__init__(broker)
        self._process = process
        self._on_landing = on_landing

    def destination(self, topic):
        self._process.gate("look at topic")
        return super().destination(topic)

    def read(self, topic, after):
        self._process.gate("look at topic")
        return super().read(topic, after)

    @contextmanager
    def claim(self, lease):
        self._process.gate("claim")
        with super().claim(lease):
            self._process.gate("claimed")
            yield

    def publish(self, messages):
        """Land the run in two parts, since a folder can keep half of one."""
        ends, half = {}, len(messages) // 2
        for gate, part in (("publish", messages[:half]), ("half published", messages[half:])):
            self._process.gate(gate)
            ends |= super().publish(part)
            self._on_landing(part)
        self._process.gate("published")
        return ends
