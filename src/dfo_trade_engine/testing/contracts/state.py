"""The rules of `PollStateRepo`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from attrs import evolve

from dfo_trade_engine.delivery.messages import Lease
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Violation
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry, Sighting
from dfo_trade_engine.feed.ports import FeedTransaction, PollStateRepo
from dfo_trade_engine.identifiers import EburyLegId, IceLegId
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.operations.progress import Progress, Sweep
from dfo_trade_engine.testing.contracts.stream import A, StreamRepoContract

NOW = datetime(2024, 10, 27, 1, 30, 0, 999_999, tzinfo=UTC)
TICK = timedelta(microseconds=1)


def entry(id: str, holder: int, **changes: Any) -> LedgerEntry:
    plain = LedgerEntry(
        id=EburyLegId(id),
        holder=IceLegId(holder),
        version=1,
        status="active",
        client_id=None,
        content_hash=b"\x00\xff",
        event_time=NOW,
        event=b'{"notional": 1.10}',
    )
    return evolve(plain, **changes)


def seen(leg_id: int, **fields: Any) -> Sighting:
    return Sighting(leg_id=IceLegId(leg_id), **fields)


def failure(leg_id: int, **changes: Any) -> IceTradeFailure:
    plain = IceTradeFailure(
        trade_leg_id=IceLegId(leg_id),
        version=1,
        idempotency_key=f"{leg_id}:1",
        status="open",
        resolution=None,
        violations=(Violation(code="trade-code-format", field="tradeCode", value="é\x00", message="Fix it."),),
        first_seen=NOW,
        changed_at=NOW,
        id=None,
        last_published_version=None,
        leg=LegReference(trade_code="EBFX\x00", expiry_date=NOW.date()),
    )
    return evolve(plain, **changes)


def legs(*numbers: int) -> list[IceLegId]:
    return list(map(IceLegId, numbers))


def ids(*names: str) -> list[EburyLegId]:
    return list(map(EburyLegId, names))


def fill(state: FeedTransaction) -> None:
    state.ledger.save([entry("a", 1)])
    state.sightings.save([seen(1)])
    state.failures.save([failure(1)])
    state.outbox.append([A])
    state.alerts.open(Alert(kind="k", subject="s", message="m", since=NOW))
    state.bookmarks.save_directory(b"directory")
    state.bookmarks.save_progress(Progress(cursor=NOW))


def filled(state: FeedTransaction) -> list[bool]:
    of_legs = [state.ledger.page(None, 1), state.sightings.get(legs(1)), state.failures.get(legs(1))]
    others = [state.outbox.head(1), state.alerts.all(), state.bookmarks.directory(), state.bookmarks.progress().cursor]
    return [bool(part) for part in (*of_legs, *others)]


class PollStateRepoContract(StreamRepoContract):
    """Subclass it as `Test...` with the fixtures of `StreamRepoContract`."""

    @pytest.fixture
    def state(self, repo: PollStateRepo, lease: Lease) -> Iterator[FeedTransaction]:
        with repo.transaction(lease) as transaction:
            yield transaction

    def test_all_parts_commit_together_or_not_at_all(self, repo: PollStateRepo, lease: Lease) -> None:
        with suppress(KeyError), repo.transaction(lease) as state:
            fill(state)
            raise KeyError
        with repo.transaction(lease) as state:
            assert not any(filled(state))
            fill(state)
            with repo.reading() as outsider:
                assert not any(filled(outsider))
        with repo.reading() as outsider:
            assert all(filled(outsider))

    def test_reading_refuses_writes(self, repo: PollStateRepo) -> None:
        with pytest.raises(StorageError), repo.reading() as state:
            state.ledger.save([entry("a", 1)])

    def test_forgetting_legs_keeps_the_rest(self, state: FeedTransaction) -> None:
        fill(state)
        state.forget_legs()
        assert filled(state) == [False] * 3 + [True] * 4

    def test_empty_arguments_match_and_change_nothing(self, state: FeedTransaction) -> None:
        fill(state)
        for part in (state.ledger, state.sightings, state.failures):
            part.save([])
        state.sightings.mark("recheck", was=[])
        state.sightings.mark("recheck", was=[None], counterparties=[])
        state.sightings.mark("recheck", was=[None], waiting_for=[])
        assert not (state.ledger.find([]) or state.sightings.get([]) or state.failures.get([]))
        assert not (state.ledger.count_active([]) or state.sightings.to_follow_up(None, 9))
        assert all(filled(state))

    def test_entries_are_found_once_by_id_or_holder(self, state: FeedTransaction) -> None:
        a, b, c, d = entry("a", 1), entry("b", 1, status="replaced"), entry("c", 2**63 - 1), entry("d", 4)
        state.ledger.save([a, b, c, d])
        assert sorted(state.ledger.find(ids("a", "a", "c", "x"), legs(1, 9)), key=lambda e: e.id) == [a, b, c]
        assert list(state.ledger.find([], {c.holder})) == [c]

    def test_the_last_entry_saved_for_an_id_wins(self, state: FeedTransaction) -> None:
        last = entry("a", 3, version=3, client_id="EBPCLI1", event=bytes(range(256)))
        state.ledger.save([entry("a", 1)])
        state.ledger.save([entry("a", 2), last])
        assert list(state.ledger.find(ids("a"), legs(1, 2))) == [last]

    def test_ids_are_paged_in_pythons_order(self, state: FeedTransaction) -> None:
        names = sorted(ids("a", "B", "_", "a-1", "a1", "é", "Z", '"\\,{}', "10", "9"))
        state.ledger.save([entry(name, 1) for name in reversed(names)])
        assert [each.id for each in state.ledger.page(None, 4)] == names[:4]
        assert [each.id for each in state.ledger.page(names[3], 99)] == names[4:]
        assert len(state.ledger.find(names)) == len(names)

    def test_a_lookup_takes_any_number_of_ids(self, state: FeedTransaction) -> None:
        state.sightings.save([seen(299_999)])
        assert list(state.sightings.get(legs(*range(300_000)))) == [299_999]

    def test_active_entries_are_counted_by_their_holders_counterparty(self, state: FeedTransaction) -> None:
        state.ledger.save([entry("a", 1), entry("b", 2), entry("c", 3, status="deleted"), entry("d", 4)])
        state.sightings.save([seen(1, counterparty="x"), seen(2, counterparty="y"), seen(3, counterparty="x")])
        assert (state.ledger.count_active(), state.ledger.count_active({"x", "z"})) == (3, 1)

    def test_a_sighting_keeps_every_field_until_it_is_replaced(self, state: FeedTransaction) -> None:
        full = seen(0, updated_at=NOW, counterparty="é", book="B", waits_for="a", follow_up="held", held_for="moved")
        full = evolve(full, suspect_hash=b"\x00", suspect_since=NOW + TICK, presence="missed", missed_in_sweep=7)
        for sighting in (full, seen(0)):
            state.sightings.save([sighting])
            assert state.sightings.get(legs(0, 1)) == {0: sighting}

    @pytest.mark.parametrize("moment", [NOW, datetime(8999, 12, 31, 23, 59, 59, 1, tzinfo=UTC)])
    def test_times_are_exact_whatever_their_zone(self, state: FeedTransaction, moment: datetime) -> None:
        state.ledger.save([entry("a", 1, event_time=moment.astimezone(ZoneInfo("Europe/London")))])
        assert state.ledger.page(None, 1)[0].event_time.astimezone(UTC) == moment

    def test_a_range_has_its_start_and_not_its_end_nor_deleted_legs(self, state: FeedTransaction) -> None:
        state.sightings.save([seen(9 - step, updated_at=NOW + step * TICK) for step in range(5)])
        state.sightings.save([seen(1, updated_at=NOW + TICK, presence="deleted")])
        start, end = NOW + TICK, NOW + 4 * TICK
        assert list(state.sightings.updated_in(start, end, None, 9)) == [6, 7, 8]
        assert list(state.sightings.updated_in(start, end, IceLegId(6), 1)) == [7]

    def test_held_legs_are_counted_and_not_followed_up(self, state: FeedTransaction) -> None:
        state.sightings.save([seen(3, follow_up="recheck"), seen(0, follow_up="released", held_for="moved"), seen(2)])
        state.sightings.save([seen(n, follow_up="held", held_for="moved" if n > 4 else "failed") for n in (4, 5, 6)])
        assert list(state.sightings.to_follow_up(None, 9)) == [0, 3]
        assert list(state.sightings.to_follow_up(None, 1)) == [0]
        assert list(state.sightings.to_follow_up(IceLegId(0), 9)) == [3]
        assert state.sightings.held() == {"failed": 1, "moved": 2}

    def test_marking_needs_every_condition_and_changes_one_field(self, state: FeedTransaction) -> None:
        match = {"counterparty": "x", "waits_for": "a"}
        differences = [{}, {"follow_up": "held", "held_for": "moved"}, {"follow_up": "recheck"}]
        differences += [{"counterparty": "y"}, {"waits_for": "b"}, {"presence": "deleted"}]
        before = [seen(number, **match | difference) for number, difference in enumerate(differences)]
        state.sightings.save(before)
        state.sightings.mark("released", was=[None, "held"], counterparties={"x"}, waiting_for=ids("a"))
        after = [evolve(each, follow_up="released") for each in before[:2]] + before[2:]
        assert state.sightings.get(legs(*range(6))) == dict(enumerate(after))
        state.sightings.mark("recheck", was=[None])
        assert list(state.sightings.to_follow_up(None, 9)) == [0, 1, 2, 3, 4]

    def test_each_book_is_named_once(self, state: FeedTransaction) -> None:
        state.sightings.save([seen(1, book="b"), seen(2, book="B"), seen(3, book="b"), seen(4)])
        assert sorted(state.sightings.books()) == ["B", "b"]

    def test_the_newest_legs_are_present_ones(self, state: FeedTransaction) -> None:
        state.sightings.save([seen(number, updated_at=NOW - number * TICK) for number in (1, 2, 3)])
        state.sightings.save([seen(4, updated_at=NOW, presence="missed"), seen(5, updated_at=NOW, presence="deleted")])
        assert list(state.sightings.newest(2)) == [1, 2]

    def test_a_leg_keeps_its_last_failure(self, state: FeedTransaction) -> None:
        resolved = failure(2, version=2, status="resolved", resolution="fixed", id="a")
        state.failures.save([failure(3), failure(2), failure(1)])
        state.failures.save([resolved])
        assert state.failures.get(legs(1, 2, 9)) == {1: failure(1), 2: resolved}
        assert list(state.failures.page(None, 2, only_open=False)) == [failure(1), resolved]
        assert list(state.failures.page(IceLegId(1), 1, only_open=True)) == [failure(3)]

    def test_bookmarks_start_blank_and_keep_the_last_value(self, state: FeedTransaction) -> None:
        assert (state.bookmarks.progress(), state.bookmarks.directory()) == (Progress(), None)
        sweep = Sweep(number=2, fetches_all=True, started_at=NOW)
        progress = Progress(source="ice.example", cursor=NOW + TICK, last_failure_retried=IceLegId(7), sweep=sweep)
        fill(state)
        state.bookmarks.save_progress(progress)
        state.bookmarks.save_directory(b"")
        assert (state.bookmarks.progress(), state.bookmarks.directory()) == (progress, b"")

    def test_an_open_alert_keeps_its_age_and_takes_the_new_message(self, state: FeedTransaction) -> None:
        older = Alert(kind="k", subject="b", message="first", since=NOW)
        newer = evolve(older, subject="a", since=NOW + TICK)
        for alert in (newer, older, evolve(older, message="second", since=NOW + 2 * TICK)):
            state.alerts.open(alert)
        assert list(state.alerts.all()) == [evolve(older, message="second"), newer]
        state.alerts.close("k", "b")
        state.alerts.close("another kind", "a")
        assert list(state.alerts.all()) == [newer]
