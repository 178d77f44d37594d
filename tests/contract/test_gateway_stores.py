"""The rules of the gateway's `Entries` and `Files`, on SQLite and on Postgres."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve

from dfo_postgres import SqlConsumerState, create_database_engine, migrate
from dfo_postgres.treasury.gateway import SqlGatewayTransaction
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.treasury.gateway.records import STREAMS, QueueEntry, QxtFile

NOW = datetime(2025, 3, 4, 9, 15, 0, 123456, tzinfo=UTC)


def entry(sequence, record="deal:1"):
    return QueueEntry(sequence, f"key-{sequence}", record, "topic-id", 2**40 + sequence, bytes(range(256)))


def a_file(number, state="fixed", **changes):
    plain = QxtFile(number=number, name=f"{number}.qxt", state=state, first=1, last=9, instruments=2, cut_at=NOW)
    return evolve(plain, **changes)


def sequences(entries):
    return [each.sequence for each in entries]


@pytest.fixture(params=["sqlite", "postgres"])
def repos(request, tmp_path):
    is_local = request.param == "sqlite"
    engine = create_database_engine(f"sqlite:///{tmp_path}/db" if is_local else request.getfixturevalue("postgres_url"))
    migrate(engine, ["treasury"])
    yield {mode: SqlConsumerState(engine, stream, SqlGatewayTransaction) for mode, stream in STREAMS.items()}
    engine.dispose()


@pytest.fixture
def state(repos):
    """The live gateway's transaction. The shadow has the same keys and numbers, and they must never show."""
    with repos["shadow"].work() as shadow:
        shadow.entries.add([entry(number) for number in range(1, 10)])
        shadow.entries.move([1, 2, 9], "queued", "filed", file=1)
        shadow.entries.move([3], "queued", "held")
        shadow.files.add(a_file(1, "uploaded"), b"shadow")
        shadow.files.add(a_file(9, "staged"), b"shadow")
        shadow.files.set_cut_over(NOW - timedelta(days=9))
        before = contents(shadow)
    with repos["live"].work() as live:
        yield live
    with repos["shadow"].reading() as shadow:
        assert contents(shadow) == before


def contents(state):
    keys = [entry(number).key for number in range(1, 10)]
    return state.entries.known(keys), state.files.named(["1.qxt", "9.qxt"]), state.files.cut_over()


def test_a_new_store_is_empty_and_empty_arguments_change_nothing(state):
    state.entries.add([])
    assert contents(state) == ({}, [], None)
    assert (state.files.last_number(), state.files.last_staged(), state.entries.move([], "queued", "held")) == (0, 0, 0)
    assert not (state.entries.known([]) or state.entries.last_filed([]) or state.files.named([]))


def test_entries_are_queued_whole_and_paged_in_order(state):
    added = [entry(12), entry(10, "deal:é"), entry(11)]
    state.entries.add(added)
    assert state.entries.page("queued", 0, 9) == sorted(added)
    assert sequences(state.entries.page("queued", 10, 1)) == [11]
    assert state.entries.known(["key-10", "key-99"]) == {"key-10": (10, "deal:é", "queued")}
    assert (state.entries.last_sequence(), state.entries.count("queued")) == (12, 3)


@pytest.mark.parametrize("chosen", [[1, 2, 3], [1, 3, 5], [3, 1, 1]], ids=["a run", "scattered", "repeated"])
def test_only_the_chosen_entries_that_are_still_in_the_old_state_move(state, chosen):
    state.entries.add([entry(number) for number in range(1, 6)])
    state.entries.move([3], "queued", "held")
    expected = sorted(set(chosen) - {3})
    assert state.entries.move(chosen, "queued", "filed", file=1) == len(expected)
    assert sequences(state.entries.of_file(a_file(1))) == sequences(state.entries.page("filed", 0, 9)) == expected
    assert sequences(state.entries.page("held", 0, 9)) == [3]


def test_an_entry_that_moves_on_leaves_its_file(state):
    state.entries.add([entry(1), entry(2), entry(3)])
    state.entries.move([1, 2], "queued", "filed", file=1)
    state.entries.move([3], "queued", "filed", file=2)
    state.entries.move([2], "filed", "queued")
    assert sequences(state.entries.of_file(a_file(1))) == [1]


def test_a_records_last_filed_entry_is_the_highest_in_that_state(state):
    state.entries.add([entry(1), entry(2), entry(3), entry(4, "deal:2")])
    state.entries.move([1, 2], "queued", "filed", file=1)
    assert state.entries.last_filed(["deal:1", "deal:2", "deal:3"]) == {"deal:1": 2}


def test_requeued_entries_keep_their_place(state):
    state.entries.add([entry(1), entry(2), entry(3)])
    state.entries.move([1], "queued", "held")
    state.entries.move([3], "queued", "dead")
    assert state.entries.requeue("held") == 1
    assert sequences(state.entries.page("queued", 0, 9)) == [1, 2]


def test_a_file_keeps_every_field_and_saving_keeps_its_content(state):
    staged = a_file(1, "staged", staged_as=".1.part", place="folder /é")
    state.files.add(a_file(1), bytes(range(256)))
    state.files.save(staged)
    assert (state.files.named(["1.qxt", "other"]), state.files.content(staged)) == ([staged], bytes(range(256)))


def test_files_are_found_in_order_and_only_some_were_ever_staged(state):
    for number, standing in [(4, "fixed"), (3, "withdrawn"), (2, "failed"), (1, "uploaded")]:
        state.files.add(a_file(number, standing), b"")
    assert [file.number for file in state.files.in_states("fixed", "uploaded")] == [1, 4]
    assert (state.files.last_number(), state.files.count("uploaded")) == (4, 1)
    assert [state.files.last_staged(before) for before in (None, 2, 1)] == [2, 1, 0]


def test_a_file_does_not_move_from_a_stale_reading(state):
    state.files.add(read := a_file(1, "uploaded"), b"")
    assert state.files.move(read, "failed") and not state.files.move(read, "settled")
    assert state.files.named([read.name]) == [a_file(1, "failed")]


def test_a_restored_file_replaces_any_of_its_number_and_has_no_content(state):
    restored = [a_file(1, "uploaded", name="sent.qxt"), a_file(2, "uploaded")]
    state.files.add(a_file(1), b"never sent")
    for file in restored:
        state.files.restore(file)
    assert (state.files.in_states("fixed", "uploaded"), state.files.content(restored[0])) == (restored, b"")


def test_the_last_cut_over_stands(state):
    for moment in (NOW, NOW + timedelta(microseconds=1)):
        state.files.set_cut_over(moment)
        assert state.files.cut_over() == moment


@pytest.mark.parametrize(
    "add_again",
    [
        lambda state: state.entries.add([entry(1)._replace(sequence=2)]),
        lambda state: state.files.add(a_file(1, name="other.qxt"), b""),
        lambda state: state.files.add(a_file(2, name="1.qxt"), b""),
    ],
    ids=["idempotency key", "file number", "file name"],
)
def test_nothing_can_be_stored_twice(repos, add_again):
    with repos["live"].work() as state:
        state.entries.add([entry(1)])
        state.files.add(a_file(1), b"")
    with pytest.raises(InputError, match="refused a value"), repos["live"].work() as state:
        add_again(state)


def test_failed_work_writes_nothing(repos):
    with suppress(KeyError), repos["live"].work() as state:
        state.entries.add([entry(1)])
        state.files.add(a_file(1), b"")
        state.files.set_cut_over(NOW)
        raise KeyError
    with repos["live"].reading() as state:
        assert contents(state) == ({}, [], None)
