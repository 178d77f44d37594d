import pytest

from dfo_trade_engine.consuming import Incoming, Record, events_of
from dfo_trade_engine.consuming.decode import understand
from dfo_trade_engine.consuming.records import Partition, converted
from dfo_trade_engine.consuming.triage import Fault
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.events.codec import encode
from tests.unit.consuming.rig import Note


def record(topic, version):
    value = b"{" if version is None else encode(Note(key=f"k{version}", version=version))
    return Record(Partition(topic, "", 0), 0, None, value)


def odd_notes(record):
    incoming = events_of(Note)(record)
    return incoming if incoming.version % 2 else None


def test_each_record_of_a_mixed_batch_gets_its_own_event_or_fault():
    readers = {"a": converted(odd_notes, lambda note: 6 // (note.version % 3)), "b": events_of(Note)}
    records = [record("a", 7), record("a", 8), record("b", 8), record("a", 3), record("a", None), record("b", -1)]
    seven, passed_over, eight, *faults = understand(readers, records)
    assert (seven, passed_over, eight.event) == (Incoming("k7", 7, 6), None, Note(key="k8", version=8))
    causes = [fault.reason.split(":")[0] for fault in faults]
    assert causes == ["ZeroDivisionError", "Not readable as JSON", "The version is negative or too large."]


def test_outage_in_a_step_is_not_the_fault_of_a_message():
    def fail(_):
        raise StorageError("The database is gone.")

    with pytest.raises(StorageError):
        understand({"a": converted(events_of(Note), fail)}, [record("a", 1)])


def test_held_message_of_a_topic_that_is_no_longer_read_says_so():
    assert understand({}, [record("old", 1)]) == [Fault(reason="This consumer no longer reads old.", may_pass=False)]
