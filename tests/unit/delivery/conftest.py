from datetime import UTC, datetime

import pytest

from dfo_trade_engine.delivery.relay import Relay
from dfo_trade_engine.testing import FakeClock, InMemoryStream, InMemoryStreamTransaction
from dfo_trade_engine.testing.publisher import InMemoryPublisher


@pytest.fixture
def clock():
    return FakeClock(datetime(2025, 9, 1, tzinfo=UTC))


@pytest.fixture
def relay(clock):
    repo = InMemoryStream("stream", InMemoryStreamTransaction, clock)
    with repo.lease() as lease:
        yield Relay(repo=repo, publisher=InMemoryPublisher(), lease=lease)


@pytest.fixture
def queue(relay):
    def append(*messages):
        with relay.repo.transaction(relay.lease) as transaction:
            transaction.outbox.append(messages)

    return append
