from functools import partial
from operator import attrgetter

import pytest

from dfo_trade_engine.consuming import Incoming, Record, events_of
from dfo_trade_engine.consuming.records import InSteps, Partition
from dfo_trade_engine.consuming.triage import Fault
from dfo_trade_engine.consuming.understanding import understand
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.events.codec import encode
from tests.unit.consuming.rig import Note


def record(topic, version):
    value = b"{" if version is None else encode(Note(key=f"k{version}", version=version))
    return Record(Partition(topic, "", 0), 0, None, value)


def odd_notes(record):
    incoming = events_of(Note)(record)
    return incoming if incoming.version % 2 else None


def test_steps_give_each_record_of_a_mixed_batch_what_it_would_get_alone():
    stepped = InSteps(odd_notes, [lambda note: note.version % 3, partial(divmod, 6)])
    records = [record("b" if n % 70 == 0 else "a", None if n % 11 == 0 else n - 2) for n in range(450)]
    understood = understand({"a": stepped, "b": events_of(Note)}, records)
    assert understood == understand({"a": stepped.__call__, "b": events_of(Note)}, records)
    assert understood[9:11] == [Incoming("k7", 7, (6, 0)), None]
    assert understood[5].reason.startswith("ZeroDivisionError")


def test_outage_in_a_step_is_not_the_fault_of_a_message():
    def fail(_):
        raise StorageError("The database is gone.")

    with pytest.raises(StorageError):
        understand({"a": InSteps(events_of(Note), [attrgetter("key"), fail])}, [record("a", 1)])


def test_held_message_of_a_topic_that_is_no_longer_read_says_so():
    assert understand({}, [record("old", 1)]) == [Fault(reason="This consumer no longer reads old.", may_pass=False)]
