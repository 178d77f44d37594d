"""The other end of `stages.in_process`. It ends when its input does, so it cannot outlive its parent."""

import os
import pickle
import signal
import sys
from contextlib import suppress

from dfo_runner.tuning import tune_process

if __name__ == "__main__":
    # A service manager may signal every process, and the parent still has to finish the slice in hand.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    tune_process()
    with suppress(AttributeError, OSError):
        os.nice(5)  # The parent cannot be split, so it goes first and the workers fill its waits.
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        work = pickle.load(sys.stdin.buffer)
        while True:
            sys.stdout.buffer.write(pickle.dumps(work(pickle.load(sys.stdin.buffer)), pickle.HIGHEST_PROTOCOL))
            sys.stdout.buffer.flush()
    os._exit(0)  # A normal exit would try to flush the broken pipe again.
