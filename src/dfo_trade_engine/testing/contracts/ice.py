"""The rules of `IcePort`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import count
from typing import Protocol
from zoneinfo import ZoneInfo

import pytest

from dfo_trade_engine.feed.domain.ledger.windows import Search, Span
from dfo_trade_engine.feed.domain.mapping.leg import ParsedLeg, RawLeg, parsed
from dfo_trade_engine.feed.ports import IceError, IcePort, Refusal
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.testing.builders import a_leg

ZONE = ZoneInfo("Europe/London")


class Backstage(Protocol):
    """Arranges what the ICE behind a port holds and does."""

    def add(self, leg: ParsedLeg) -> None:
        """Add or replace a leg, keeping its own `lastUpdateTime`."""

    def delete(self, leg_id: int) -> None: ...

    def refuse(self, leg_id: int) -> None:
        """Turn down any batch that has this id."""

    def go_down(self) -> None: ...


def span(start: str, end: str) -> Span:
    """Return the span between two times on the wall clock of `ZONE`."""
    first, last = (datetime.fromisoformat(text).replace(tzinfo=ZONE) for text in (start, end))
    return Span(start=first, end=last)


def batches(*groups: Sequence[int]) -> list[list[IceLegId]]:
    return [[IceLegId(leg_id) for leg_id in group] for group in groups]


def ids_in(reply: Sequence[RawLeg] | Refusal) -> list[int] | None:
    """Return the ids of a reply's legs in rising order, or None for a refusal."""
    return None if isinstance(reply, Refusal) else sorted(parsed(leg)["tradeLegId"] for leg in reply)


EVERYTHING = Search(updated=Span.all_time(ZONE))


class IcePortContract:
    """Subclass it as `Test...` with two fixtures: the port `ice`, to an empty ICE in `ZONE`, and its `backstage`."""

    @pytest.fixture
    def add_legs(self, backstage: Backstage) -> Callable[..., None]:
        def add(*leg_ids: int) -> None:
            for leg_id in leg_ids:
                backstage.add(a_leg(tradeLegId=leg_id))

        return add

    def test_the_source_has_a_name(self, ice: IcePort) -> None:
        assert ice.source.strip()

    def test_an_empty_ice_lists_nothing(self, ice: IcePort) -> None:
        assert list(ice.search(EVERYTHING)) == []

    def test_a_search_lists_the_legs_updated_in_its_span_by_the_wall_clock(
        self, ice: IcePort, backstage: Backstage
    ) -> None:
        for leg_id, time in enumerate(["09:02:00", "09:59:59", "10:00:01", "10:04:59", "10:05:01", "11:02:00"]):
            backstage.add(a_leg(tradeLegId=leg_id, lastUpdateTime=f"2025-07-01 {time}"))
        assert sorted(ice.search(Search(updated=span("2025-07-01 10:00:00", "2025-07-01 10:05:00")))) == [2, 3]

    def test_a_search_can_be_narrowed_by_book_and_by_creation(self, ice: IcePort, backstage: Backstage) -> None:
        for leg_id, book, year in [(1, "A", 2022), (2, "A", 2023), (3, "B", 2023), (4, "C", 2023)]:
            backstage.add(a_leg(tradeLegId=leg_id, bookName=book, creationTime=f"{year}-06-01 12:00:00"))
        always, created = EVERYTHING.updated, span("2023-01-01 00:00:00", "2024-01-01 00:00:00")
        assert sorted(ice.search(Search(updated=always, books=("A", "B")))) == [1, 2, 3]
        assert sorted(ice.search(Search(updated=always, created=created))) == [2, 3, 4]
        assert sorted(ice.search(Search(updated=always, books=("A",), created=created))) == [2]

    def test_a_leg_comes_back_in_its_latest_state_and_exact_to_the_digit(
        self, ice: IcePort, backstage: Backstage
    ) -> None:
        leg = a_leg(tradeLegId=1, tradeName="Café", numbers=[Decimal("12345678901234567.89"), Decimal("1.10")])
        backstage.add(a_leg(tradeLegId=1))
        backstage.add(leg)
        [reply] = ice.fetch(batches([1]))
        assert not isinstance(reply, Refusal) and list(map(parsed, reply)) == [leg]
        assert [str(number) for number in parsed(reply[0])["numbers"]] == ["12345678901234567.89", "1.10"]

    def test_each_batch_gets_one_reply_in_order(self, ice: IcePort, add_legs: Callable[..., None]) -> None:
        add_legs(*range(40))
        groups = [[], *([leg_id, leg_id + 1] for leg_id in range(38, -1, -2))]
        assert [ids_in(reply) for reply in ice.fetch(batches(*groups))] == groups

    def test_a_deleted_leg_is_not_listed_and_is_left_out_or_refused(
        self, ice: IcePort, backstage: Backstage, add_legs: Callable[..., None]
    ) -> None:
        add_legs(1, 2)
        backstage.delete(2)
        assert list(ice.search(EVERYTHING)) == [1]
        assert [ids_in(reply) for reply in ice.fetch(batches([1, 2], [1]))] in ([[1], [1]], [None, [1]])

    def test_a_refused_batch_does_not_stop_the_others(
        self, ice: IcePort, backstage: Backstage, add_legs: Callable[..., None]
    ) -> None:
        add_legs(1, 2, 3, 4)
        backstage.refuse(3)
        assert [ids_in(reply) for reply in ice.fetch(batches([1], [2, 3], [4]))] == [[1], None, [4]]

    def test_an_outage_is_an_error_and_never_an_empty_result(self, ice: IcePort, backstage: Backstage) -> None:
        backstage.go_down()
        with pytest.raises(IceError):
            ice.search(EVERYTHING)
        with pytest.raises(IceError):
            next(ice.fetch(batches([1])))

    def test_batches_are_drawn_in_the_calling_thread_and_only_a_few_ahead(self, ice: IcePort) -> None:
        drawn_in = []

        def plenty() -> Iterator[list[IceLegId]]:
            for leg_id in count():
                drawn_in.append(threading.current_thread())
                assert leg_id < 100, "The batches are drawn too far ahead."
                yield [IceLegId(leg_id)]

        replies = ice.fetch(plenty())
        next(replies)
        replies.close()
        assert set(drawn_in) == {threading.current_thread()}

    def test_a_batch_may_come_from_a_search_and_a_fetch_may_run_inside_another(
        self, ice: IcePort, add_legs: Callable[..., None]
    ) -> None:
        add_legs(1, 2)
        for reply in ice.fetch(ice.search(EVERYTHING) for _ in range(8)):
            assert ids_in(reply) == [1, 2]
            assert [ids_in(half) for half in ice.fetch(batches([1], [2]))] == [[1], [2]]

    def test_the_replies_before_a_failed_draw_are_yielded_first(
        self, ice: IcePort, add_legs: Callable[..., None]
    ) -> None:
        def two_then_a_failure() -> Iterator[list[IceLegId]]:
            yield from batches([1], [2])
            raise IceError("The search failed.")

        add_legs(1, 2)
        replies = ice.fetch(two_then_a_failure())
        assert [ids_in(next(replies)), ids_in(next(replies))] == [[1], [2]]
        with pytest.raises(IceError, match="The search failed"):
            next(replies)
