import os
from functools import partial

import psutil
import pytest

from dfo_runner import stages
from dfo_runner.regulatory.reading import in_process_while_behind
from dfo_trade_engine.consuming.records import Partition, Record
from dfo_trade_engine.consuming.understanding import understand
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.regulatory.arrivals import readers
from dfo_trade_engine.testing.trades import a_forward, a_trade_update
from tests.unit.regulatory.rig import FAILURES, TRADES


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(stages, "_WORTH_A_PROCESS_SECONDS", -1)


def test_trickle_starts_no_process():
    assert list(in_process_while_behind(lambda _: os.getpid(), [[], [1], [1] * 50])) == [os.getpid()] * 3


def test_backlog_is_understood_in_another_process_as_it_is_in_this_one():
    values = [encode(a_trade_update()), encode(a_trade_update(product=a_forward())), b"{", None]
    records = [Record(Partition(topic, "", 0), 0, None, value) for topic in (TRADES, FAILURES) for value in values]
    read = partial(understand, readers(Topics()))
    results = in_process_while_behind(read, [records * 125, records])
    others = set(psutil.Process().children())
    assert next(results) == read(records) * 125
    assert set(psutil.Process().children()) - others
    assert list(results) == [read(records)]


def test_process_ends_with_the_backlog_and_no_batch_is_lost():
    batches, others = [[0] * 2_000, *([0] * size for size in range(20))], psutil.Process().children()
    results = in_process_while_behind(len, batches)
    assert [next(results) for _ in batches] == list(map(len, batches))
    assert psutil.Process().children() == others
