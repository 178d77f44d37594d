"""The entry point of `dfo`. It is installed with the base package too, which lacks the command's libraries."""

import ctypes
import gc
import sys
from contextlib import suppress

from dfo_runner.extras import advice_for

_ALLOCATIONS_PER_COLLECTION = 50_000
_SWITCH_SECONDS = 0.001
_M_ARENA_MAX = -8


def main() -> None:
    # Imports and slices are a great many live objects, which the default threshold has scanned again and again.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # A thread that has waited for a socket may then wait this long again for a busy one to give way.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives each thread a heap of its own and never hands the slack to another, which costs a backfill 35 MB.
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    try:
        from dfo_runner.cli.root import dfo

        dfo(prog_name="dfo")
    except ModuleNotFoundError as error:
        if (advice := advice_for(error)) is None:
            raise
        print(advice, file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter's last collections, which take longer than many a command's work.
