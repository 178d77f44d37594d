from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dfo_sandbox.ice import Counterparty, differences, expect
from dfo_sandbox.ice.legs import apply, encode, value_at

LEG, COPY, ID = 57156229002, 57156229003, "EBFX12345678001"


def content(book):
    [only] = expect(book).contents().values()
    return only


def update(book, version=1, **changes):
    event = content(book) | {"version": version, "idempotencyKey": f"{ID}:{version}", "status": "active"}
    apply(event, {"lastUpdateTime": f"2023-07-31T14:50:5{version}Z", **changes})
    return encode(event)


def failure(leg_id=LEG, version=1, status="open", violations=({"code": "any"},)):
    return encode({"tradeLegId": leg_id, "version": version, "status": status, "violations": violations})


def judge(book, updates, failures=()):
    return differences(expect(book), updates, failures)


def add_copy(book):
    book.put(book.leg(LEG) | {"tradeLegId": COPY, "creationTime": "2024-01-01 10:00:00"})


def test_a_valid_leg_gives_the_documented_content(book):
    assert content(book) == {
        "id": ID,
        "creationTime": "2023-07-13T13:04:59Z",
        "ebury": {
            "client": {"id": "EBPCLI12345"},
            "liquidityProvider": None,
            "tradeCode": "EBFX12345678",
            "portfolio": {},
        },
        "ice": {
            "tradeLegId": LEG,
            "tradeId": 57156229,
            "tradeCode": "EBFX12345678",
            "tradeLegCode": ID,
            "tradeDescription": None,
            "bookName": "EPUK-CLIENT",
            "creationTime": "2023-07-13T13:04:59Z",
            "lastUpdateTime": "2023-07-31T14:50:53Z",
            "instrument": {
                "notional": "1000000.50",
                "notionalCurrency": "EUR",
                "barrier": Decimal("1.10"),
                "tradeDate": "2023-07-13",
                "expiryDate": "2024-01-11",
            },
            "fields": {"CallNotional": "1000000.50"},
            "customFields": {},
        },
    }


@pytest.mark.parametrize(
    ("path", "raw", "mended"),
    [
        ("tradeCode", " ebfx12345678 ", "EBFX12345678"),
        ("instrument.notionalCurrency", "eur ", "EUR"),
        ("instrument.strike", Decimal("1E-7"), "0.0000001"),
        ("premium.amount", 12500, "12500"),
        ("lastUpdateTime", "2025-01-01 10:00:00.5", "2025-01-01T10:00:00.500Z"),
        ("lastUpdateTime", "2025-01-01T10:00:00.999999+02:00", "2025-01-01T08:00:00.999999Z"),
    ],
)
def test_values_are_mended(book, path, raw, mended):
    book.edit(LEG, {path: raw})
    assert value_at(content(book)["ice"], path) == mended


def test_a_leg_with_no_leg_code_is_numbered_by_its_ice_id(book):
    book.edit(LEG, {"tradeLegCode": None})
    assert content(book)["id"] == "EBFX12345678002"


def test_a_provider_needs_no_id(book):
    book.add_counterparty(Counterparty(name="Aldermoor Bank", external_id=None, type="LiquidityProvider"))
    book.edit(LEG, {"counterparty": " ALDERMOOR  bank"})
    assert content(book)["ebury"]["liquidityProvider"] == {"name": "Aldermoor Bank", "id": None}


@pytest.mark.parametrize(
    "changes",
    [
        {"tradeLegCode": "EBFX87654321001"},
        {"instrument.notional": "1,5"},
        {"instrument.notional": Decimal("NaN")},
        {"instrument.notional": Decimal("1E+999999999")},
        {"instrument.notional": True},
        {"instrument.barrier": Decimal("NaN")},
        {"creationTime": None},
        {"lastUpdateTime": "2025-09-01 10:05:01"},
        {"customFields.ExecutionTime": "noon"},
        {"instrument": "Vanilla"},
        {"fields": [7]},
        {"tradeDescription": "x" * 2_000_000},
    ],
)
def test_an_invalid_leg_is_a_failure_and_takes_no_id(book, changes):
    book.edit(LEG, changes)
    assert (expect(book).failures(), expect(book).contents()) == ({LEG}, {})


@pytest.mark.parametrize("client_id", [None, "TBC", "EB/1"])
def test_a_client_needs_a_proper_id(book, client_id):
    book.set_counterparty_id("Northwind Imports Ltd", client_id)
    assert expect(book).failures() == {LEG}


def test_a_name_with_two_meanings_fails(book):
    book.add_counterparty(Counterparty(name="NORTHWIND IMPORTS LTD", external_id="EBPCLI2"))
    assert expect(book).failures() == {LEG}


def test_a_refused_leg_is_a_failure(book):
    assert expect(book, refused_ids={LEG}).failures() == {LEG}


def test_a_right_history_with_identical_repeats_has_no_differences(book):
    updates = [update(book, 1, status="deleted"), update(book, 2), update(book, 2)]
    assert judge(book, updates, [failure(), failure(), failure(version=2, status="resolved")]) == []


@pytest.mark.parametrize(
    ("events", "sentence"),
    [
        ([], f"(leg {LEG}) was never published"),
        ([{"status": "deleted"}], "is deleted, though"),
        ([{"ice.instrument.notional": "1000000.5"}], 'notional is "1000000.5" and should be "1000000.50"'),
        ([{"ice.instrument.barrier": Decimal("1.1")}], "barrier is 1.1 and should be 1.10"),
        ([{"ice.bookId": 4102}], "ice.bookId is 4102 and should be absent"),
        ([{"ebury.client.id": "X1"}], 'ebury.client.id is "X1"'),
        ([{"creationTime": None}], "creationTime is null"),
        ([{"ice.tradeLegId": 5}], "ice.tradeLegId is 5"),
        ([{"version": 2}], "starts at version 2"),
        ([{}, {"version": 3}], "goes from version 1 to 3"),
        ([{}, {"version": 2}, {}], "goes from version 2 to 1"),
        ([{}, {"lastUpdateTime": "2024-01-01T00:00:00Z"}], "repeats version 1 with different bytes"),
        ([{}, {"version": 2, "lastUpdateTime": "2023-07-31T14:50:51Z"}], "does not move lastUpdateTime"),
        ([{"idempotencyKey": "other"}], "has the key 'other'"),
        ([{"status": "odd"}], "is unreadable"),
    ],
)
def test_each_wrong_update_is_named(book, events, sentence):
    assert sentence in judge(book, [update(book, **changes) for changes in events])[0]


@pytest.mark.parametrize(
    ("failures", "sentence"),
    [
        ([], "should be an open failure, because it has no portfolio"),
        ([failure(), failure(version=2, status="resolved")], "should be an open failure"),
        ([failure(), failure(version=3)], "goes from version 1 to 3"),
        ([failure(violations=())], "open with no violations"),
        ([failure(), failure(5)], "Leg 5 is still an open failure"),
        ([failure(), b"{"], "is unreadable"),
    ],
)
def test_each_wrong_failure_is_named(book, failures, sentence):
    book.edit(LEG, {"bookName": ""})
    [difference] = judge(book, [], failures)
    assert sentence in difference


def test_a_deleted_leg_must_not_stay_active(book):
    first, deletion = update(book), update(book, 2, status="deleted")
    book.delete(LEG)
    assert "is still active" in judge(book, [first])[0]
    assert judge(book, [first, deletion]) == []


def test_a_leg_that_turned_invalid_keeps_its_event_until_it_claims_another_id(book):
    first = update(book)
    book.edit(LEG, {"counterparty": None})
    assert judge(book, [first], [failure()]) == []
    book.edit(LEG, {"tradeLegCode": "EBFX12345678009"})
    assert "is still active" in judge(book, [first], [failure()])[0]


def test_either_rival_may_hold_an_id_if_the_other_is_a_failure(book):
    original = update(book)
    add_copy(book)
    leg = book.leg(LEG)
    book.delete(LEG)
    copy = update(book)
    book.load([leg])
    assert judge(book, [original], [failure(COPY)]) == judge(book, [copy], [failure(LEG)]) == []
    assert judge(book, [original]) == [f"Leg {COPY} should be an open failure, because leg {LEG} holds its id {ID}."]
    assert len(judge(book, [copy], [failure(COPY)])) == 2


def test_an_invalid_holder_still_keeps_its_copy_out(book):
    first = update(book)
    add_copy(book)
    book.edit(LEG, {"counterparty": None})
    assert judge(book, [first], [failure(), failure(COPY)]) == []
    assert f"Leg {COPY} should be an open failure" in judge(book, [first], [failure()])[0]


@pytest.mark.parametrize(("hour", "wrong"), [("00", 0), ("01", 0), ("02", 1)])
def test_either_reading_of_the_repeated_hour_is_accepted(book, hour, wrong):
    book.edit(LEG, {}, at=datetime(2024, 10, 27, 1, 15, tzinfo=UTC))
    assert len(judge(book, [update(book, **{"ice.lastUpdateTime": f"2024-10-27T{hour}:15:00Z"})])) == wrong
