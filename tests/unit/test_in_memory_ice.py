from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.testing.builders import ABSENT, a_leg
from dfo_trade_engine.testing.contracts.ice import EVERYTHING, ZONE, ids_in, span
from dfo_trade_engine.testing.ice import InMemoryIce


@pytest.fixture
def ice():
    ice = InMemoryIce(lambda: datetime(2025, 7, 1, 9, 0, 0, 500, tzinfo=UTC), ZONE)
    for leg_id in (1, 2, 3):
        ice.put(a_leg(tradeLegId=leg_id), stamp=False)
    return ice


def test_an_edit_is_stamped_on_the_wall_clock_and_bounds_can_be_exclusive(ice):
    ice.edit(2, instrument__strike=Decimal("1.3"))
    from_that_second = Search(updated=span("2025-07-01 10:00:00", "2025-07-01 10:00:05"))
    assert ice.legs[2]["lastUpdateTime"] == "2025-07-01 10:00:00" and ice.search(from_that_second) == [2]
    ice.exclusive_bounds = True
    assert ice.search(from_that_second) == []


def test_hidden_and_capped_legs_can_still_be_fetched_and_calls_are_recorded(ice):
    ice.hidden, ice.cap = {1}, 1
    assert ice.search(EVERYTHING) == [2]
    assert [ids_in(reply) for reply in ice.fetch([[1, 3]])] == [[1, 3]]
    assert (ice.searches, ice.fetches) == ([EVERYTHING], [[1, 3]])


def test_a_built_legs_codes_follow_its_id_and_changes_reach_inside():
    leg = a_leg(tradeLegId=7002, premium__amount=ABSENT, customFields__Trader="jsmith")
    assert (leg["tradeId"], leg["tradeCode"], leg["tradeLegCode"]) == (7, "EBFX00000007", "EBFX00000007002")
    assert (leg["premium"], leg["customFields"]) == ({"currency": "USD"}, [{"code": "Trader", "value": "jsmith"}])
