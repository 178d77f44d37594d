from decimal import Decimal

import pytest

from dfo_trade_engine import Counterparty, Directory, SettingsError, Violation
from dfo_trade_engine.testing.builders import A_CLIENT, ABSENT, a_leg
from tests.unit.feed.mapped import mapped, problems


@pytest.mark.parametrize(
    ("written", "published"),
    [
        ("2025-07-01 10:00:00", "2025-07-01T09:00:00Z"),
        ("2025-07-01T10:00:00.5", "2025-07-01T09:00:00.500Z"),
        ("2025-07-01T10:00:00.1234567Z", "2025-07-01T10:00:00.123456Z"),
        ("2025-07-01 10:00:00-05:00", "2025-07-01T15:00:00Z"),
        ("2024-10-27 01:30:00", "2024-10-27T00:30:00Z"),
        ("2025-09-01 10:05:00", "2025-09-01T09:05:00Z"),
    ],
)
def test_times_leave_as_utc(written, published):
    assert mapped(a_leg(lastUpdateTime=written)).ice["lastUpdateTime"] == published


@pytest.mark.parametrize(
    "written", [None, ABSENT, "", "2025-07-01", "01/07/2025 10:00:00", 1751364000, "0001-01-01 00:00:00"]
)
def test_time_that_would_need_a_guess_is_a_violation(written):
    assert problems(mapped(a_leg(lastUpdateTime=written))) == [("timestamp-invalid", "lastUpdateTime")]


def test_time_over_five_minutes_ahead_is_in_the_future():
    assert problems(mapped(a_leg(lastUpdateTime="2025-09-01 10:05:01"))) == [("timestamp-in-future", "lastUpdateTime")]


@pytest.mark.parametrize(
    "amount", ["1,5", "1.000,50", "0,500", "1,00,000", "1 000", "1_000", "10²", "(5)", "$5", True, 1.5]
)
def test_amount_that_would_need_a_guess_is_a_violation(amount):
    assert problems(mapped(a_leg(premium__amount=amount))) == [("amount-invalid", "premium.amount")]


def test_amount_given_twice_with_different_values_is_a_violation():
    leg = a_leg()
    leg["fields"].append({"code": "CallNotional", "value": "1.00"})
    assert problems(mapped(leg)) == [("amount-invalid", "fields.CallNotional")]


@pytest.mark.parametrize("part", ["instrument", "premium", "settlement", "fields", "customFields", "tradeId"])
@pytest.mark.parametrize("value", [None, ABSENT], ids=["null", "absent"])
def test_leg_may_lack_the_parts_that_only_some_products_have(part, value):
    assert problems(mapped(a_leg(**{part: value}))) == []


@pytest.mark.parametrize("raw", [None, [], "leg", 7])
def test_what_is_not_an_object_is_unreadable(raw):
    assert problems(mapped(raw)) == [("unreadable", "")]


def test_unknown_fields_pass_through():
    barrier = {"level": Decimal("1.10"), "fixings": [1, None, True, " as typed "]}
    assert mapped(a_leg(instrument__barrier=barrier)).ice["instrument"]["barrier"] == barrier


def test_codes_can_be_read_from_custom_fields():
    leg = a_leg(tradeCode=ABSENT, customFields__Package=" ebfx11112222", customFields__Leg="EBFX11112222007")
    outcome = mapped(leg, trade_code_field="customFields.Package", leg_code_field="customFields.Leg")
    assert (outcome.id, outcome.ebury.trade_code) == ("EBFX11112222007", "EBFX11112222")


def test_omitted_fields_are_neither_published_nor_a_change():
    first, second = (mapped(a_leg(customFields__Trader=name), omit_fields=("customFields.Trader",)) for name in "ab")
    assert first.ice["customFields"] == {}
    assert first.content == second.content


def test_content_covers_what_the_directory_adds():
    other = Directory([Counterparty(A_CLIENT.name, "EBPCLI1", "Client")])
    assert mapped(a_leg()).content != mapped(a_leg(), other).content


def test_own_rule_that_raises_fails_its_leg_beside_the_other_violations():
    def broken(leg):
        raise KeyError("barrier")

    def objects(leg):
        yield Violation(code="house", field="tradeType", value=leg.get("tradeType"), message="No.")

    assert problems(mapped(a_leg(counterparty=None), rules=(broken, objects))) == [
        ("counterparty-missing", "counterparty"),
        ("rule-failed", ""),
        ("house", "tradeType"),
    ]


@pytest.mark.parametrize("settings", [{"portfolio_pattern": "("}, {"omit_fields": ("tradeLegId",)}])
def test_settings_that_cannot_work_are_refused_by_name(settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        mapped(a_leg(), **settings)
