from pathlib import Path

import pytest

from dfo_trade_engine.events.exact_json import loads

EXAMPLE = loads(Path(__file__).with_name("example_leg.json").read_bytes())


@pytest.fixture
def event(world):
    world.directory.put("Northwind Imports Ltd", "EBPCLI12345")
    world.ice.put(EXAMPLE, stamp=False)
    world.poll()
    [event] = world.new_updates()
    return event


def test_example_leg_gives_the_event_in_the_requirements(event):
    ice = event.pop("ice")
    assert event == {
        "schemaVersion": 1,
        "id": "EBFX12345678001",
        "version": 1,
        "idempotencyKey": "EBFX12345678001:1",
        "status": "active",
        "creationTime": "2023-07-13T13:04:59Z",
        "lastUpdateTime": "2023-07-31T14:50:53Z",
        "ebury": {
            "client": {"id": "EBPCLI12345"},
            "liquidityProvider": None,
            "tradeCode": "EBFX12345678",
            "portfolio": {},
        },
    }
    assert (ice["tradeLegId"], ice["tradeId"], ice["tradeType"]) == (57156229002, 57156229, "Vanilla")


def test_ice_part_is_the_leg_simplified_and_otherwise_untouched(event):
    assert event["ice"] == {key: value for key, value in EXAMPLE.items() if key not in ("counterparty", "bookId")} | {
        "creationTime": "2023-07-13T13:04:59Z",
        "lastUpdateTime": "2023-07-31T14:50:53Z",
        "instrument": EXAMPLE["instrument"] | {"notional": "1000000.50", "strike": "1.0825"},
        "premium": {"amount": "12500.00", "currency": "USD"},
        "fields": {
            "CallCurrency": "EUR",
            "CallNotional": "1000000.50",
            "PutCurrency": "USD",
            "PutNotional": "1082500.54",
        },
        "customFields": {},
    }
