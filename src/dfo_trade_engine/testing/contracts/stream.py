"""The rules of `StreamRepo`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import pytest

from dfo_trade_engine.delivery.errors import LeaseLostError
from dfo_trade_engine.delivery.messages import Binding, Destination, Lease, Message, OutboxRow
from dfo_trade_engine.delivery.ports import StreamRepo

A, B, C, D = (Message("topic", key, b"{}") for key in "abcd")


def append(repo: StreamRepo, lease: Lease, *messages: Message) -> None:
    with repo.transaction(lease) as transaction:
        transaction.outbox.append(messages)


def waiting(repo: StreamRepo, lease: Lease, limit: int = 10_000) -> Sequence[OutboxRow]:
    with repo.transaction(lease) as transaction:
        return transaction.outbox.head(limit)


def remove(repo: StreamRepo, lease: Lease, *rows: OutboxRow) -> None:
    with repo.transaction(lease) as transaction:
        transaction.outbox.remove(rows)


def messages(rows: Sequence[OutboxRow]) -> list[Message]:
    return [row.message for row in rows]


class StreamRepoContract:
    """Subclass it as `Test...` with two fixtures.

    `repo` has nothing stored. `expire_lease` is a function that makes its lease run out, as if the holder were paused.
    """

    @pytest.fixture
    def lease(self, repo: StreamRepo) -> Iterator[Lease]:
        with repo.lease() as lease:
            assert lease is not None
            yield lease

    def test_a_held_lease_is_not_given_to_another(self, repo: StreamRepo, lease: Lease) -> None:
        for _ in range(2):
            with repo.lease() as second:
                assert second is None

    def test_a_lease_is_given_up_even_after_an_error(self, repo: StreamRepo) -> None:
        with pytest.raises(KeyError), repo.lease() as first:
            raise KeyError
        with repo.lease() as second:
            assert first and second and second.fence > first.fence

    def test_a_former_holder_cannot_write(
        self, repo: StreamRepo, lease: Lease, expire_lease: Callable[[], None]
    ) -> None:
        expire_lease()
        with repo.lease() as successor:
            assert successor and successor.fence > lease.fence
            with pytest.raises(LeaseLostError):
                append(repo, lease, A)
            assert not waiting(repo, successor)

    def test_an_expired_lease_serves_until_another_takes_it(
        self, repo: StreamRepo, lease: Lease, expire_lease: Callable[[], None]
    ) -> None:
        expire_lease()
        append(repo, lease, A)
        assert messages(waiting(repo, lease)) == [A]

    def test_a_former_holder_does_not_give_up_its_successors_lease(
        self, repo: StreamRepo, expire_lease: Callable[[], None]
    ) -> None:
        former = repo.lease()
        former.__enter__()
        expire_lease()
        with repo.lease() as successor:
            former.__exit__(None, None, None)
            with repo.lease() as third:
                assert successor and third is None

    def test_the_lease_of_another_stream_is_refused(self, repo: StreamRepo, lease: Lease) -> None:
        with pytest.raises(LeaseLostError):
            append(repo, Lease(stream="another", fence=lease.fence), A)

    def test_a_failed_block_writes_nothing(self, repo: StreamRepo, lease: Lease) -> None:
        append(repo, lease, A)
        with suppress(KeyError), repo.transaction(lease) as transaction:
            transaction.outbox.remove(transaction.outbox.head(1))
            transaction.outbox.append([B])
            raise KeyError
        append(repo, lease, C)
        assert messages(waiting(repo, lease)) == [A, C]

    def test_the_outbox_keeps_order_and_bytes(self, repo: StreamRepo, lease: Lease) -> None:
        sent = [Message("t", f'é"\\\t{-number}', bytes(range(256))) for number in range(1500)]
        sent.append(Message("u", "", b"x" * 1_000_000))
        append(repo, lease, *sent[:700])
        append(repo, lease)
        append(repo, lease, *sent[700:])
        assert messages(waiting(repo, lease)) == sent
        assert messages(waiting(repo, lease, limit=3)) == sent[:3]

    def test_the_last_sequence_outlives_its_row(self, repo: StreamRepo, lease: Lease) -> None:
        with repo.reading() as state:
            assert state.outbox.last_sequence() == 0
        append(repo, lease, A, B)
        a, b = waiting(repo, lease)
        remove(repo, lease, a, b)
        with repo.reading() as state:
            assert state.outbox.last_sequence() == b.sequence

    def test_only_the_given_rows_are_removed(self, repo: StreamRepo, lease: Lease) -> None:
        append(repo, lease, A, B, C)
        append(repo, lease, D)
        a, b, c, d = waiting(repo, lease)
        remove(repo, lease, a, b)
        remove(repo, lease)
        assert list(waiting(repo, lease)) == [c, d]
        assert list(waiting(repo, lease, limit=1)) == [c]
        remove(repo, lease, c)
        assert list(waiting(repo, lease)) == [d]

    def test_removing_a_row_twice_spares_later_ones(self, repo: StreamRepo, lease: Lease) -> None:
        append(repo, lease, A)
        [row] = waiting(repo, lease)
        remove(repo, lease, row)
        append(repo, lease, B)
        remove(repo, lease, row)
        assert messages(waiting(repo, lease)) == [B]

    def test_clearing_leaves_only_what_is_appended_afterwards(self, repo: StreamRepo, lease: Lease) -> None:
        with repo.transaction(lease) as transaction:
            for message in (A, B):
                transaction.outbox.clear()
                transaction.outbox.append([message])
        assert messages(waiting(repo, lease)) == [B]

    def test_binding_replaces_every_binding(self, repo: StreamRepo, lease: Lease) -> None:
        blank = Binding(destination=Destination(place="folder /é", partitions=1), position={})
        written = Binding(destination=Destination(place="Kafka cluster 1", partitions=12), position={0: 3, 11: 2**40})
        before: dict[str, Binding] = {}
        for bindings in ({"a": blank, "b": written}, {"a": written}, {}, {"b": blank}):
            with repo.transaction(lease) as transaction:
                assert transaction.outbox.bindings() == before
                transaction.outbox.bind(bindings)
            before = bindings
