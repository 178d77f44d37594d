from functools import partial

import pytest

from dfo_runner.runtime import executors
from dfo_trade_engine.consuming.decode import understand
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.regulatory.arrivals import readers
from dfo_trade_engine.testing.trades import a_forward, a_trade_update
from tests.unit.regulatory.rig import FAILURES, TRADES


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_A_PROCESS_SECONDS", -1)


def test_backlog_is_understood_in_another_process_as_it_is_in_this_one():
    values = [encode(a_trade_update()), encode(a_trade_update(product=a_forward())), b"{", None]
    records = [Record(Partition(topic, "", 0), 0, None, value) for topic in (TRADES, FAILURES) for value in values]
    read = partial(understand, readers(Topics()))
    assert list(executors.in_process(read, [records])) == [read(records)]
