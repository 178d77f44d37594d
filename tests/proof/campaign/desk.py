"""A desk that edits the sandbox's book on a thread of its own, and records every state."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Lock

from dfo_sandbox.ice import Book, Desk, fill_book
from tests.proof.checker import Recorder

_STEP_SECONDS = 0.2


class RecordedDesk:
    def __init__(self, seed, legs):
        self.book = Book(zone="Europe/London")
        self._desk = Desk(self.book, seed=seed, corrections=fill_book(self.book, legs, seed=seed, mistakes=0.03))
        self.recorder = Recorder(self.book)
        self._lock = Lock()

    def do(self, action, *arguments, times=1):
        """Do one of the actions of a sandbox `Desk`."""
        with self._lock:
            for _ in range(times):
                getattr(self._desk, action)(*arguments)
                self.recorder.note()

    @contextmanager
    def busy(self):
        done = Event()

        def work():
            while not done.wait(_STEP_SECONDS):
                self.do("step")

        with ThreadPoolExecutor(1) as thread:
            working = thread.submit(work)
            try:
                yield
            finally:
                done.set()
            working.result()
