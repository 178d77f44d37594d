"""Suits the interpreter to bulk work. Only for processes of our own: a host service's is left alone."""

import gc
import sys

_ALLOCATIONS_BEFORE_FIRST_COLLECTION = 300_000
_ALLOCATIONS_PER_COLLECTION = 50_000
_SWITCH_SECONDS = 0.001


def tune_process() -> None:
    # Imports and slices are a great many live objects, which the default threshold has scanned again and again.
    gc.set_threshold(_ALLOCATIONS_BEFORE_FIRST_COLLECTION)
    gc.callbacks.append(_leave_imports_out)
    # A thread that has waited for a socket may then wait this long again for a busy one to give way.
    sys.setswitchinterval(_SWITCH_SECONDS)


def _leave_imports_out(phase: str, _: object) -> None:
    if phase == "stop":
        gc.callbacks.remove(_leave_imports_out)
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
