from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dfo_sandbox.ice import MISTAKES, PRODUCTS, Book, Desk, NothingToDoError, expect, fill_book, generate_book

LEG = 57156229002


def assert_amounts_agree(leg):
    fields, instrument = {item["code"]: item["value"] for item in leg["fields"]}, leg["instrument"]
    paid = {fields[f"{s}Currency"]: Decimal(fields[f"{s}Notional"].replace(",", "")) for s in ("Call", "Put")}
    base, term = (paid[instrument["underlyingAsset"][key]] for key in ("baseCurrency", "termCurrency"))
    assert base == Decimal(str(instrument["notional"]).replace(",", ""))
    assert abs(base * instrument["strike"] - term) <= Decimal("0.5")


def test_an_edit_is_stamped_on_the_books_wall_clock(book):
    book.edit(LEG, {"instrument.notional": Decimal("12345678901234567.80"), "customFields.Trader": "LDN"})
    leg = book.leg(LEG)
    assert leg["lastUpdateTime"] == "2025-09-01 10:00:00"
    assert str(leg["instrument"]["notional"]) == "12345678901234567.80"
    assert leg["customFields"] == [{"code": "Trader", "value": "LDN"}]


def test_a_given_time_keeps_its_fraction(book):
    book.edit(LEG, {}, at=datetime(2025, 1, 1, 9, 0, 0, 499000, tzinfo=UTC))
    assert book.leg(LEG)["lastUpdateTime"] == "2025-01-01 09:00:00.499000"


def test_concurrent_edits_lose_nothing(book):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: book.edit(LEG, {f"extra.key{n}": n}), range(300)))
    [leg] = book.legs()
    assert len(leg["extra"]) == 300


def test_counterparty_edits_touch_no_leg(book):
    before = book.leg(LEG)
    book.rename_counterparty("Northwind Imports Ltd", "Northwind plc")
    book.set_counterparty_id("Northwind plc", "X1")
    assert [(entry.name, entry.external_id) for entry in book.counterparties()] == [("Northwind plc", "X1")]
    book.remove_counterparty("Northwind plc")
    assert (book.counterparties(), book.leg(LEG)) == ([], before)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 101])
def test_a_generated_book_has_exactly_the_legs_asked_for(count, clock):
    assert len(expect(generate_book(count, clock=clock)).contents()) == count


def test_the_seed_decides_the_book(clock):
    first, again, other = (list(generate_book(50, seed=seed, clock=clock).legs()) for seed in (1, 1, 2))
    assert first == again != other


def test_history_is_varied_valid_and_adds_up(clock):
    book = generate_book(2000, zone="Europe/London", clock=clock)
    legs = list(book.legs())
    assert expect(book).failures() == set()
    assert {leg["tradeName"] for leg in legs} == set(PRODUCTS)
    assert {leg["creationTime"][:4] for leg in legs} == {"2022", "2023", "2024", "2025"}
    assert {leg["bookName"].split("-")[1] for leg in legs} == {"CLIENT", "HEDGE"}
    assert {type(leg["instrument"]["notional"]) for leg in legs} == {str, Decimal}
    assert any(leg["instrument"]["expiryDate"] > "2025-09-01" for leg in legs)
    for leg in legs:
        assert leg["creationTime"] <= leg["lastUpdateTime"] <= "2025-09-01 10:00:00"
        assert_amounts_agree(leg)


def test_a_desk_can_fix_every_mistake_in_the_history(clock):
    book = Book(clock=clock)
    corrections = fill_book(book, 200, mistakes=0.2)
    assert expect(book).failures() == set(corrections)
    assert len(corrections) == 40
    desk = Desk(book, corrections=corrections)
    for _ in corrections:
        desk.fix()
    assert expect(book).failures() == set()
    with pytest.raises(NothingToDoError):
        desk.fix()


@pytest.mark.parametrize("kind", MISTAKES)
def test_each_mistake_fails_its_leg_until_fixed(kind, clock):
    book = generate_book(20, clock=clock)
    before, desk = expect(book).contents().keys(), Desk(book)
    action = desk.mistype(kind=kind)
    assert expect(book).failures() == set(action.leg_ids)
    assert desk.fix().leg_ids == action.leg_ids
    assert expect(book).contents().keys() == before


def test_a_copy_conflicts_until_it_gets_its_own_code(clock):
    book = generate_book(20, clock=clock)
    desk = Desk(book)
    copy, _ = desk.copy().leg_ids
    assert expect(book).failures() == {copy}
    desk.fix(copy)
    assert len(expect(book).contents()) == 21


def test_a_new_client_id_shows_on_the_legs_that_the_action_names(clock):
    book = generate_book(50, clock=clock)
    before = expect(book).contents()
    action = Desk(book).change_client_id()
    changed = {new["ice"]["tradeLegId"] for key, new in expect(book).contents().items() if new != before[key]}
    assert changed == set(action.leg_ids) != set()


def test_a_desk_does_everything_and_repeats_itself_for_a_seed(clock):
    books = [generate_book(0, clock=clock) for _ in range(2)]
    first, again = ([desk.step() for _ in range(300)] for desk in map(Desk, books))
    assert first == again
    assert len(Counter(action.name for action in first)) == 9
    assert not any(action.leg_ids[0] in books[0] for action in first if action.name == "delete")
    for leg_id in set(books[0].leg_ids()) - expect(books[0]).failures():
        assert_amounts_agree(books[0].leg(leg_id))
