"""Runs a stage of a long job beside the others: in a thread if it mostly waits, in a process if it computes."""

import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from itertools import chain
from queue import SimpleQueue
from typing import IO, Any

from dfo_trade_engine.errors import DfoError

_WORTH_A_PROCESS_SECONDS = 0.25
_PIPE_BYTES = 2**20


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

    return _in_threads(unless_failed, items, 1, ahead)


def in_process[A, B](work: Callable[[A], B], items: Iterable[A], workers: int = 1, ahead: int = 2) -> Generator[B]:
    """For pure work that can be pickled. A short job starts no process."""
    remaining, spent = iter(items), 0.0
    for item in remaining:
        if spent > _WORTH_A_PROCESS_SECONDS:
            yield from _in_workers(work, chain([item], remaining), workers, ahead)
            return
        started = time.thread_time()
        result = work(item)
        spent += time.thread_time() - started
        yield result


def _in_threads[A, B](work: Callable[[A], B], items: Iterable[A], threads: int, ahead: int) -> Generator[B]:
    pending: deque[Future[B]] = deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="dfo-stage") as pool:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            while pending and (len(pending) > ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _in_workers[A, B](work: Callable[[A], B], items: Iterator[A], count: int, ahead: int) -> Iterator[B]:
    idle: SimpleQueue[tuple[IO[bytes], IO[bytes]]] = SimpleQueue()

    def hand_over(item: A) -> B:
        try:
            request = _pickled(item)
        except RecursionError:
            return work(item)  # Pickle cannot nest as deep as JSON can.
        requests, replies = idle.get()
        try:
            _send(request, requests)
            result: B = _receive(replies)
            return result
        finally:
            idle.put((requests, replies))

    with ExitStack() as running:
        for _ in range(count):
            requests, replies = running.enter_context(_worker())
            _send(_pickled(work), requests)
            idle.put((requests, replies))
        yield from _in_threads(hand_over, items, count, ahead)


@contextmanager
def _worker() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    command = [sys.executable, "-P", "-m", "dfo_runner.worker"]
    pipe = subprocess.PIPE
    # In a group of its own, so that Ctrl-C is for the parent to act on.
    process = subprocess.Popen(command, _PIPE_BYTES, stdin=pipe, stdout=pipe, process_group=0)
    assert process.stdin and process.stdout
    with suppress(ImportError, OSError):  # Only Linux has larger pipes, and it rations them.
        from fcntl import F_SETPIPE_SZ, fcntl

        for end in (process.stdin, process.stdout):
            fcntl(end, F_SETPIPE_SZ, _PIPE_BYTES)
    try:
        yield process.stdin, process.stdout
    finally:
        process.kill()
        with suppress(OSError):
            process.communicate()


def _pickled(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _send(request: bytes, pipe: IO[bytes]) -> None:
    with _worker_alive():
        pipe.write(request)
        pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    with _worker_alive():
        return pickle.load(pipe)


@contextmanager
def _worker_alive() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise DfoError("The worker process ended early, perhaps for want of memory. Nothing was lost.") from error
