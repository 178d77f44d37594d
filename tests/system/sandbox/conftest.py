from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from dfo_sandbox.ice import Book, Counterparty


class Clock:
    now = datetime(2025, 9, 1, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def book(clock):
    """Holds leg 57156229002, on a wall clock that shows 10:00."""
    book = Book(zone="Europe/London", clock=clock)
    book.add_counterparty(Counterparty(name="Northwind Imports Ltd", external_id="EBPCLI12345"))
    leg = {
        "tradeLegId": 57156229002,
        "tradeId": 57156229,
        "tradeCode": "EBFX12345678",
        "tradeLegCode": "EBFX12345678001",
        "tradeDescription": None,
        "bookId": 4102,
        "bookName": "EPUK-CLIENT",
        "counterparty": "Northwind Imports Ltd",
        "creationTime": "2023-07-13 14:04:59",
        "lastUpdateTime": "2023-07-31 15:50:53",
        "instrument": {
            "notional": Decimal("1000000.50"),
            "notionalCurrency": "EUR",
            "barrier": Decimal("1.10"),
            "tradeDate": "2023-07-13",
            "expiryDate": "2024-01-11",
        },
        "fields": [{"code": "CallNotional", "value": "1,000,000.50"}],
        "customFields": [],
    }
    book.load([leg])
    return book
