"""`python -m tools.services up|down`: a Kafka and a Postgres that outlive the command.

A background process owns both and stops them once `.services/env` is gone, so no stale process id is
ever signalled.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock, Timeout

from tools.services import Kafka, Postgres, ServiceUnavailableError

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".services"
ENV = FOLDER / "env"
LOG = FOLDER / "log"
SERVING = FileLock(FOLDER / "lock")


def up() -> None:
    try:
        with SERVING.acquire(timeout=0):
            ENV.unlink(missing_ok=True)
    except Timeout:
        print("The services are already up.", file=sys.stderr)
    else:
        _serve_in_background()
    print(ENV.read_text(), end="")


def down() -> None:
    ENV.unlink(missing_ok=True)
    SERVING.acquire(timeout=60)
    SERVING.release()


def serve() -> None:
    with SERVING, Postgres() as postgres, Kafka() as kafka:
        partial = ENV.with_suffix(".partial")
        partial.write_text(f"DFO_TEST_KAFKA={kafka.servers}\nDFO_TEST_POSTGRES={postgres.url}\n")
        partial.rename(ENV)
        while ENV.exists():
            time.sleep(0.5)


def _serve_in_background() -> None:
    with LOG.open("wb") as log:
        owner = subprocess.Popen(
            [sys.executable, "-m", "tools.services", "serve"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=ROOT,
            start_new_session=True,
        )
    while not ENV.exists():
        if owner.poll() is not None:
            sys.exit(LOG.read_text().strip())
        time.sleep(0.1)


if __name__ == "__main__":
    commands = {"up": up, "down": down, "serve": serve}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    try:
        commands[parser.parse_args().command]()
    except ServiceUnavailableError as error:
        sys.exit(str(error))
