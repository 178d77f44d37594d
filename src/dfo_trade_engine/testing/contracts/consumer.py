"""The rules of `ConsumerRepo`."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from attrs import evolve

from dfo_trade_engine.consuming.ports import ConsumerRepo, ConsumerTransaction
from dfo_trade_engine.consuming.records import Held, Partition, Record
from dfo_trade_engine.operations.alerts import Alert
from dfo_trade_engine.testing.contracts.stream import A, StreamRepoContract, messages

type Repo = ConsumerRepo[ConsumerTransaction]

NOW = datetime(2025, 3, 4, 9, 15, 0, 123456, tzinfo=UTC)
SECOND = timedelta(seconds=1)
FIRST, OTHER, ANEW = Partition("t", "old", 0), Partition("t", "old", 11), Partition("t", "new", 0)


def a_held(key: str, **changes: Any) -> Held:
    return evolve(Held(key=key, record=Record(FIRST, 0, None, None), kind="dead", reason="Bad.", since=NOW), **changes)


def hold(repo: Repo, *held: Held) -> Sequence[Held]:
    """Add the messages, and return all that are held."""
    with repo.work() as state:
        state.held.add(held)
        return state.held.page(0, 10_000)


class ConsumerRepoContract(StreamRepoContract):
    """Subclass it as `Test...` with the fixtures of `StreamRepoContract`."""

    def test_each_partition_and_incarnation_has_its_own_position(self, repo: Repo) -> None:
        with repo.work() as state:
            assert state.positions.lock([OTHER, FIRST]) == {FIRST: 0, OTHER: 0}
            state.positions.save({FIRST: 2**40})
        with repo.reading() as state:
            assert state.positions.get([FIRST, OTHER, ANEW]) == {FIRST: 2**40, OTHER: 0, ANEW: 0}
        with repo.work() as state:
            assert state.positions.lock([FIRST]) == {FIRST: 2**40}

    def test_versions_advance_from_what_was_read(self, repo: Repo) -> None:
        odd = "é\"\\ '%s$.[0]"
        with repo.work() as state:
            assert state.versions.advance({"a": 0, odd: 2**62}, {})
            assert state.versions.advance({"a": 2, "b": 1, odd: 2**62 + 1}, state.versions.get(["a", "b", odd]))
        with repo.reading() as state:
            assert state.versions.get(["a", "b", "c", odd]) == {"a": 2, "b": 1, odd: 2**62 + 1}

    def test_versions_do_not_advance_from_a_stale_reading(self, repo: Repo) -> None:
        with repo.work() as state:
            state.versions.advance({"a": 5}, {})
        for stale in ({}, {"a": 2}):
            with suppress(InterruptedError), repo.work() as state:
                assert not state.versions.advance({"a": 3, "b": 1}, stale)
                raise InterruptedError
        with repo.reading() as state:
            assert state.versions.get(["a", "b"]) == {"a": 5}

    def test_held_messages_keep_their_order_and_every_field(self, repo: Repo) -> None:
        record = Record(OTHER, 2**40, b"\0\xff", bytes(range(256)) * 4_000)
        full = a_held("é", version=2**40, record=record, kind="waiting", waits_for="x", attempts=3, retry_at=NOW)
        sent = [full, a_held("", record=Record(FIRST, 1, b"", b"")), *(a_held(str(-number)) for number in range(300))]
        hold(repo, *sent[:100])
        stored = hold(repo, *sent[100:])
        assert [evolve(message, sequence=0) for message in stored] == sent
        assert [message.sequence for message in stored] == sorted({message.sequence for message in stored})

    def test_a_sequence_is_never_given_twice(self, repo: Repo) -> None:
        [first] = hold(repo, a_held("a"))
        with repo.work() as state:
            state.held.remove([first.sequence])
        [second] = hold(repo, a_held("a"))
        assert second.sequence > first.sequence > 0

    def test_an_update_keeps_the_place_and_revives_nothing(self, repo: Repo) -> None:
        a, b, c = hold(repo, a_held("a"), a_held("b"), a_held("c"))
        changed = evolve(a, key="z", kind="retrying", attempts=2, retry_at=NOW)
        with repo.work() as state:
            state.held.remove([b.sequence])
            state.held.update([b, changed])
            assert list(state.held.get([c.sequence, b.sequence, a.sequence])) == [changed, c]

    def test_held_messages_are_found_by_key_prerequisite_and_kind(self, repo: Repo) -> None:
        b, a, b2, c = hold(
            repo,
            a_held("b", kind="waiting", waits_for="y"),
            a_held("a", kind="waiting", waits_for="x"),
            a_held("b"),
            a_held("c", kind="waiting", waits_for="x"),
        )
        with repo.reading() as state:
            assert list(state.held.of_keys(["a", "b"])) == [b, a, b2]
            assert list(state.held.waiting_for(["x"], 9)) == [a, c]
            assert list(state.held.waiting_for(["x", "y"], 2)) == [b, a]
            assert list(state.held.page(b.sequence, 2)) == [a, b2]
            assert list(state.held.page(a.sequence, 9, "waiting")) == [c]
            assert (state.held.count("waiting"), state.held.count("dead"), state.held.count("review")) == (3, 1, 0)

    def test_the_longest_overdue_are_due_first(self, repo: Repo) -> None:
        times = (NOW, None, NOW + SECOND, NOW - SECOND)
        on_time, _, _, overdue = hold(repo, *(a_held("a", retry_at=time) for time in times))
        with repo.reading() as state:
            assert list(state.held.due(NOW, 9)) == [on_time, overdue]
            assert list(state.held.due(NOW, 1)) == [overdue]

    def test_empty_arguments_find_and_change_nothing(self, repo: Repo) -> None:
        before = hold(repo, a_held("", waits_for=""))
        with repo.work() as state:
            state.positions.save({})
            state.held.update([])
            state.held.remove([])
            assert state.versions.advance({}, {})
            assert not (state.positions.get([]) or state.positions.lock([]) or state.versions.get([]))
            assert not (state.held.get([]) or state.held.of_keys([]) or state.held.waiting_for([], 9))
        assert hold(repo) == before

    def test_failed_work_writes_nothing(self, repo: Repo) -> None:
        with suppress(KeyError), repo.work() as state:
            state.positions.save({FIRST: 1})
            state.versions.advance({"a": 1}, {})
            state.held.add([a_held("a")])
            state.outbox.append([A])
            state.alerts.open(Alert(kind="k", subject="", message="m", since=NOW))
            raise KeyError
        with repo.reading() as state:
            assert state.positions.get([FIRST]) == {FIRST: 0}
            assert not (state.versions.get(["a"]) or state.held.page(0, 1) or state.outbox.head(1))
            assert not state.alerts.all()

    def test_work_needs_no_lease_and_its_holder_sees_the_outbox(self, repo: Repo) -> None:
        with repo.lease() as lease:
            assert lease
            with repo.work() as state:
                state.outbox.append([A])
            with repo.transaction(lease) as state:
                assert messages(state.outbox.head(9)) == [A]
