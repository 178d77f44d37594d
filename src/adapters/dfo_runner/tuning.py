"""Suits the interpreter to bulk work. Only for processes of our own: a host service's is left alone."""

import ctypes
import gc
import sys
from contextlib import suppress

_ALLOCATIONS_BEFORE_FIRST_COLLECTION = 300_000
_ALLOCATIONS_PER_COLLECTION = 50_000
_SWITCH_SECONDS = 0.001
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # Imports and slices are a great many live objects, which the default threshold has scanned again and again.
    gc.set_threshold(_ALLOCATIONS_BEFORE_FIRST_COLLECTION)
    gc.callbacks.append(_leave_imports_out)
    # A thread that has waited for a socket may then wait this long again for a busy one to give way.
    sys.setswitchinterval(_SWITCH_SECONDS)
    with suppress(AttributeError, OSError, TypeError):
        mallopt = ctypes.CDLL(None).mallopt
        # glibc gives each thread a heap of its own and never hands the slack to another, which costs a backfill 35 MB.
        mallopt(_M_ARENA_MAX, 1)
        # It would also give each slice's buffers back to the kernel, and fault them in again for the next.
        mallopt(_M_MMAP_THRESHOLD, 16 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


def _leave_imports_out(phase: str, _: object) -> None:
    if phase == "stop":
        gc.callbacks.remove(_leave_imports_out)
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
