import socket
import subprocess
import sys
import threading
from contextvars import ContextVar

import pytest

from dfo_common.deadline import DeadlineError, cut_when_late, raise_if_late, within


@pytest.fixture
def connected():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as ours,
        listener.accept()[0] as theirs,
    ):
        theirs.settimeout(5)
        yield ours, theirs


def test_the_work_sees_the_callers_context_and_its_error_is_the_callers():
    (trace := ContextVar("trace")).set("t-1")
    assert within(5, trace.get, name="test") == "t-1"
    with pytest.raises(KeyError):
        within(5, lambda: {}["a"], name="test")


def test_work_that_is_abandoned_can_tell():
    abandoned, resumed, ended, steps = threading.Event(), threading.Event(), threading.Event(), []

    def work():
        try:
            abandoned.set()
            resumed.wait(5)
            raise_if_late()
            steps.append("late")
        finally:
            ended.set()

    with pytest.raises(DeadlineError):
        within(60, work, name="test", abandoned=abandoned)
    resumed.set()
    assert ended.wait(5) and steps == []


def test_a_connection_outlives_work_that_ends_in_time(connected):
    ours, theirs = connected
    within(5, lambda: cut_when_late(ours), name="test")
    ours.sendall(b"a")
    assert theirs.recv(1) == b"a"


def test_a_connection_can_send_nothing_once_the_caller_has_walked_away(connected):
    (ours, _), watched, resumed = connected, threading.Event(), threading.Event()
    with pytest.raises(DeadlineError):
        within(60, lambda: (cut_when_late(ours), watched.set(), resumed.wait(5)), name="test", abandoned=watched)
    with pytest.raises(BrokenPipeError):
        ours.sendall(b"late")
    resumed.set()


def test_only_http_needs_an_extra():
    modules = ", ".join(f"dfo_common.{name}" for name in ("addresses", "deadline", "disk", "tls"))
    script = f"import sys, {modules}; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
