"""One contract for every way of running a stage."""

import os
import subprocess
import sys
import time
from functools import partial
from operator import call, mul

import pytest

from dfo_runner import stages
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.stages import in_turn, through


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(stages, "_WORTH_A_PROCESS_SECONDS", -1)


@pytest.fixture(params=[in_turn, stages.in_thread, stages.in_process, partial(stages.in_process, workers=2)])
def stage(request):
    return request.param


def test_results_keep_their_order_and_labels_even_when_larger_than_a_pipe(stage):
    items = [(number, bytes([number]) * 300_000) for number in range(6)]
    assert list(through(stage, partial(mul, 2), items)) == [(label, item * 2) for label, item in items]


def test_work_drawn_before_a_failure_is_finished_first(stage):
    def items():
        yield from ((number, number) for number in range(5))
        raise DfoError("ICE is down.")

    results = []
    with pytest.raises(DfoError, match="ICE is down"):
        results.extend(through(stage, abs, items()))
    assert len(results) == 5


def test_stage_draws_only_a_few_items_ahead(stage):
    items = iter(range(100))
    results = stage(abs, items)
    next(results)
    results.close()
    assert next(items) <= 4


def test_thread_does_no_more_work_after_a_failure():
    tried = []

    def work(item):
        tried.append(item)
        raise DfoError("The broker is gone.")

    with pytest.raises(DfoError, match="broker"):
        list(stages.in_thread(work, range(10)))
    assert tried == [0]


def test_short_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(stages, "_WORTH_A_PROCESS_SECONDS", 60)
    assert list(stages.in_process(call, [os.getpid] * 3)) == [os.getpid()] * 3


def test_long_job_runs_in_a_process_that_ends_with_it():
    [worker] = stages.in_process(call, [os.getpid])
    assert worker != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_two_workers_share_the_job_and_a_slow_item_keeps_its_place():
    results = list(stages.in_process(call, [partial(time.sleep, 0.3), *[os.getpid] * 8], workers=2))
    assert results[0] is None
    assert len({*results[1:]} - {os.getpid()}) == 2


@pytest.mark.parametrize("workers", [1, 2])
def test_death_of_a_worker_is_an_error(workers):
    with pytest.raises(DfoError, match="worker process ended early"):
        list(stages.in_process(os._exit, [3] * 9, workers))


def test_worker_does_without_a_larger_pipe(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("fcntl.fcntl", refuse)
    assert list(stages.in_process(len, ["ab" * 100_000])) == [200_000]


def test_worker_ends_when_its_parent_is_gone():
    ended = subprocess.run([sys.executable, "-m", "dfo_runner.worker"], input=b"", capture_output=True, timeout=30)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_item_nested_too_deep_to_pickle_keeps_its_place(stage):
    deep = []
    for _ in range(20 * sys.getrecursionlimit()):
        deep = [deep]
    assert list(stage(len, [deep, "ab", "abc", deep, deep, "abcd", deep])) == [1, 2, 3, 1, 1, 4, 1]
