"""Runs 0.1.0's `dfo` under that release's interpreter, with its clock set, and kills it at a chosen call.

python launch.py TIME {never | before:MODULE:CLASS.METHOD | after:MODULE:CLASS.METHOD} ARGUMENT...
"""

import os
import signal
import sys
from datetime import UTC, datetime
from pkgutil import resolve_name


def set_clock(moment):
    offset = moment - datetime.now(UTC)
    resolve_name("dfo_runner.wiring").system_clock = lambda: datetime.now(UTC) + offset


def kill_at(when, target):
    path, _, name = target.rpartition(".")
    owner = resolve_name(path)
    method = getattr(owner, name)

    def fatal(*arguments):
        if when == "after":
            method(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)


if __name__ == "__main__":
    _, time, kill, *sys.argv[1:] = sys.argv
    set_clock(datetime.fromisoformat(time))
    if kill != "never":
        kill_at(*kill.split(":", 1))
    resolve_name("dfo_runner.main:main")()
