from contextlib import suppress

import pytest
from attrs import evolve
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dfo_trade_engine.consuming import Incoming
from dfo_trade_engine.errors import InputError, StorageError
from dfo_trade_engine.identifiers import storable_key
from tests.properties.profiles import scaled
from tests.unit.consuming.rig import STATES, STEPS, Note, Rig

BAD, BUG, OUTAGE = InputError("No good."), KeyError("rate"), StorageError("Down.")


@pytest.fixture
def rig():
    return Rig()


def test_a_failed_batch_leaves_no_write_of_the_event_at_fault(rig):
    rig.faults["c1"] = BAD
    rig.send("a1 b1 c1 d1 e1 a1")
    rig.run()
    with rig.repo.reading() as state:
        assert [row.message.value for row in state.outbox.head(9)] == [b"a1", b"b1", b"d1", b"e1"]
    assert (rig.consumer.tally.handled, rig.consumer.tally.repeats, rig.consumer.tally.held) == (4, 1, 1)


def test_records_that_another_process_has_stored_are_passed_over(rig):
    rig.send("a1 a2", STEPS)
    records = rig.source.poll(rig.consumer.positions, 9, 0)
    for batch in (records[:1], records, records):
        rig.consumer.consume(batch)
    assert rig.handled == "a1 a2"


@pytest.mark.parametrize(
    "value",
    [None, b"", b"\xff", b"[]", b"{}", b"[" * 100_000, b'{"schemaVersion":1,"key":"a","version":-1}'],
    ids=range(7),
)
def test_an_unreadable_message_is_a_dead_letter_with_its_bytes(rig, value):
    rig.send_raw(value)
    rig.send("a1")
    rig.run()
    assert (rig.handled, rig.kinds, rig.held[0].record.value) == ("a1", ["dead"], value)


def test_a_version_too_large_to_store_is_a_dead_letter(rig):
    rig.send(f"a{2**63}")
    rig.run()
    assert (rig.kinds, rig.held[0].version) == (["dead"], None)


def test_a_reader_may_pass_a_record_over(rig):
    rig.readers[STATES] = lambda record: None
    rig.send("a1")
    rig.run()
    assert not (rig.handled or rig.held) and rig.source.at_end()


@pytest.mark.parametrize(("version", "handled"), [(1, "a2"), (3, "a2 a3")])
def test_after_an_upgrade_a_replay_applies_only_what_is_newer(rig, version, handled):
    rig.send_raw(b'{"schemaVersion":2}')
    rig.send("a2")
    rig.run()
    rig.readers[STATES] = lambda record: Incoming("a", version, Note(key="a", version=version))
    rig.replay()
    rig.run()
    assert (rig.handled, rig.held, rig.alerts) == (handled, [], [])


def test_each_retry_waits_four_times_as_long(rig):
    rig.faults["a1"] = BUG
    rig.send("a1")
    rig.run()
    waits = []
    while retry_at := rig.held[0].retry_at:
        waits.append((retry_at - rig.clock()).seconds)
        rig.clock.advance(retry_at - rig.clock())
        rig.run()
    assert (waits, rig.kinds, rig.held[0].reason) == ([2, 8, 32, 128], ["dead"], "KeyError: 'rate'")


def test_an_outage_in_the_middle_of_a_replay_strands_nothing(rig):
    def fails_after_the_split(events, transaction):
        if events[-1].name == "a4":
            raise BUG if len(events) == 4 else OUTAGE
        rig.consumer.handle(events, transaction)

    rig.faults["a1"] = BUG
    rig.send("a1 a2 a3 a4", STEPS)
    rig.run()
    rig.faults.clear()
    rig.clock.advance(minutes=1)
    with suppress(StorageError):
        evolve(rig.consumer, handle=fails_after_the_split).replay_due()
    assert rig.handled == "a1 a2"
    rig.run()
    assert (rig.handled, rig.held) == ("a1 a2 a3 a4", [])


@given(st.lists(st.text(st.characters(), max_size=5).map(lambda text: text * 70), unique=True))
def test_any_keys_stay_distinct_short_and_printable(keys):
    stored = set(map(storable_key, keys))
    assert len(stored) == len(keys) and all(key.isprintable() and len(key) < 1_100 for key in stored)


names = st.builds("{}{}".format, st.sampled_from("ab"), st.integers(1, 4))
histories = st.lists(
    st.one_of(
        st.tuples(st.just("send"), st.lists(names, min_size=1, max_size=5).map(" ".join)),
        st.tuples(st.just("faults"), st.dictionaries(names, st.sampled_from([BAD, BUG, OUTAGE]), max_size=4)),
        st.tuples(st.sampled_from(["replay", "wait", "restart"]), st.none()),
    ),
    max_size=14,
)


def play(history, topic, batch_size):
    """Return, for each key, the versions sent and those handled once every fault is mended."""
    rig, sent = Rig(), []
    for action, argument in [*history, ("faults", {}), ("replay", None)]:
        if action == "send":
            rig.send(argument, topic)
            sent += argument.split()
        elif action == "faults":
            rig.faults = argument
        elif action == "replay":
            rig.replay()
        elif action == "wait":
            rig.clock.advance(minutes=5)
        else:
            rig.source.rewind()
        with suppress(StorageError):
            rig.run(batch_size=batch_size)
    assert not (rig.held or rig.alerts)
    return [(versions(sent, key), versions(rig.handled.split(), key)) for key in "ab"]


def versions(names, key):
    return [int(name[1:]) for name in names if name[0] == key]


@settings(max_examples=scaled(150))
@given(histories, st.integers(1, 6))
@example([("faults", {"a1": BAD}), ("send", "a1 a2"), ("faults", {}), ("replay", None)], 1)
def test_whatever_fails_versions_only_rise_and_the_newest_is_handled(history, batch_size):
    for sent, handled in play(history, STATES, batch_size):
        assert handled == sorted(set(handled)) and handled[-1:] == sorted(sent)[-1:]


@settings(max_examples=scaled(150))
@given(histories, st.integers(1, 6))
def test_whatever_fails_each_unversioned_event_is_handled_once_and_in_order(history, batch_size):
    for sent, handled in play(history, STEPS, batch_size):
        assert handled == sent


@pytest.mark.parametrize("later", ["", "a3"])
def test_database_restored_under_a_running_consumer_leaves_no_gap(rig, later):
    rig.send("a1", STEPS)
    rig.run()
    backup = rig.repo.backup()
    rig.send("a2", STEPS)
    rig.run()
    rig.repo.restore(backup)
    rig.send(later, STEPS)
    with pytest.raises(StorageError, match="gone back"):
        rig.run()
    rig.run()
    assert rig.handled == f"a1 a2 {later}".strip()
