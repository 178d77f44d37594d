"""Waits for what another thread or process is doing."""

import time


def eventually(condition):
    """Return the condition's first true value. Fail after a minute."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
