"""One contract for every way of running a stage."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from operator import call, mul

import psutil
import pytest

from dfo_runner.runtime import executors
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.stages import in_turn, through
from tests.waiting import eventually


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_A_PROCESS_SECONDS", -1)


@pytest.fixture(params=[in_turn, executors.in_thread, executors.in_process, partial(executors.in_process, workers=2)])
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
        list(executors.in_thread(work, range(10)))
    assert tried == [0]


def test_short_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_A_PROCESS_SECONDS", 60)
    assert list(executors.in_process(call, [os.getpid] * 3)) == [os.getpid()] * 3


def test_long_job_runs_in_a_process_that_ends_with_it():
    [worker] = executors.in_process(call, [os.getpid])
    assert worker != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_two_workers_share_the_job_and_a_slow_item_keeps_its_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")  # The first item can end only once the second has run beside it.
    items = [pipe.read_text, partial(pipe.write_text, "first"), os.getpid, os.getpid]
    first, second, *workers = executors.in_process(call, items, workers=2)
    assert (first, second) == ("first", 5)
    assert len({*workers} - {os.getpid()}) == 2


@pytest.mark.parametrize("workers", [1, 2])
def test_death_of_a_worker_is_an_error(workers):
    with pytest.raises(DfoError, match="worker process ended early"):
        list(executors.in_process(os._exit, [3] * 9, workers))


STUCK_PARENT = """
import os, time
from operator import call
from dfo_runner.runtime import executors
executors._WORTH_A_PROCESS_SECONDS = -1
for pid in executors.in_process(call, iter(lambda: os.getpid, None)):
    print(pid, flush=True)
    time.sleep(600)
"""


def test_worker_is_deaf_to_the_signals_that_stop_its_parent():
    items = [partial(signal.raise_signal, signal.SIGINT), partial(signal.raise_signal, signal.SIGTERM)]
    assert list(executors.in_process(call, items)) == [None, None]


def test_worker_is_deaf_to_them_while_it_starts_too():
    def items():
        yield os.getpid
        for worker in multiprocessing.active_children():
            os.kill(worker.pid, signal.SIGINT)
        yield os.getpid

    [worker] = set(executors.in_process(call, items()))
    assert worker != os.getpid()


def test_job_goes_on_in_this_process_if_no_worker_can_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert list(executors.in_process(call, [os.getpid] * 2)) == [os.getpid()] * 2


def test_worker_ends_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", STUCK_PARENT], stdout=subprocess.PIPE) as parent:
        try:
            worker = psutil.Process(int(parent.stdout.readline()))
        finally:
            parent.kill()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(has_ended)


def test_item_nested_too_deep_to_pickle_keeps_its_place(stage):
    deep = []
    for _ in range(20 * sys.getrecursionlimit()):
        deep = [deep]
    assert list(stage(len, [deep, "ab", "abc", deep, deep, "abcd", deep])) == [1, 2, 3, 1, 1, 4, 1]
