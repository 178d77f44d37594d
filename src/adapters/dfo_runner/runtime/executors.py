"""Runs a stage of a long job beside the others: in a thread if it mostly waits, in a process if it computes."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from itertools import chain, cycle
from typing import Any
lazy from concurrent.futures import ProcessPoolExecutor

from dfo_runner.tuning import tune_process
from dfo_trade_engine.errors import DfoError

_WORTH_A_PROCESS_SECONDS = 0.25

_work: Callable[[Any], Any]
"""In a worker, what it was started for. It may be large, so it is sent only once."""


def in_thread[A, B](work: Callable[[A], B], items: Iterable[A], ahead: int = 2) -> Generator[B]:
    failures: list[BaseException] = []

    def unless_failed(item: A) -> B:
        if failures:
            raise failures[0]  # Work that is queued behind a failure does not wait out its own.
        try:
            return work(item)
        except BaseException as error:
            failures.append(error)
            raise

    with ThreadPoolExecutor(1, "dfo-stage") as pool:
        for _, future in _submitted(lambda item: pool.submit(copy_context().run, unless_failed, item), items, ahead):
            yield future.result()


def in_process[A, B](work: Callable[[A], B], items: Iterable[A], workers: int = 1, ahead: int = 2) -> Generator[B]:
    """For pure work that can be pickled, in a program whose `__main__` is safe to import. A short job starts none."""
    remaining, spent = iter(items), 0.0
    for item in remaining:
        if spent > _WORTH_A_PROCESS_SECONDS:
            yield from _in_workers(work, chain([item], remaining), workers, ahead)
            return
        started = time.thread_time()
        result = work(item)
        spent += time.thread_time() - started
        yield result


def _submitted[A, B](submit: Callable[[A], Future[B]], items: Iterable[A], ahead: int) -> Iterator[tuple[A, Future[B]]]:
    """`Executor.map` would hold a finished result back until it had drawn the next item, which may be slow to come."""
    pending: deque[tuple[A, Future[B]]] = deque()
    for item in items:
        pending.append((item, submit(item)))
        while pending and (len(pending) > ahead or pending[0][1].done()):
            yield pending.popleft()
    yield from pending


def _in_workers[A, B](work: Callable[[A], B], items: Iterator[A], count: int, ahead: int) -> Iterator[B]:
    with ExitStack() as running:
        try:
            # A pool for each, since a pool that loses a worker waits for the rest to obey SIGTERM, which ours ignore.
            in_rotation = cycle([running.enter_context(_worker(work)) for _ in range(count)])
        except OSError:  # No process can be started, as when the current folder has been deleted.
            yield from map(work, items)
            return
        try:
            for item, future in _submitted(lambda item: next(in_rotation).submit(_work_on, item), items, ahead):
                # Pickle cannot nest as deep as JSON can.
                yield work(item) if isinstance(future.exception(), RecursionError) else future.result()
        except BrokenExecutor as error:
            raise DfoError("The worker process ended early, perhaps for want of memory. Nothing was lost.") from error


@contextmanager
def _worker(work: Callable[[Any], Any]) -> Iterator[ProcessPoolExecutor]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, (work,)) as pool:
        # A terminal or a service manager may signal every process, and the parent still has to finish the slice in
        # hand. The worker inherits the mask, which covers its start too.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            pool.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield pool


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    tune_process()
    with suppress(AttributeError, OSError):
        os.nice(5)  # The parent cannot be split, so it goes first and the workers fill its waits.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _work_on(item: Any) -> Any:
    return _work(item)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
