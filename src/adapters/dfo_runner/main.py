"""The entry point of `dfo`. It is installed with the base package too, which lacks the command's libraries."""

import gc
import os
import sys

from dfo_runner.extras import advice_for
from dfo_runner.tuning import tune_process
lazy from dfo_runner.cli.root import dfo


def main() -> None:
    tune_process()
    os.environ["PYTHONSAFEPATH"] = "1"  # A worker process would otherwise import from the current folder.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # It is not JSON, and follows any kill.
    try:
        dfo(prog_name="dfo")
    except ModuleNotFoundError as error:
        if (advice := advice_for(error)) is None:
            raise
        print(advice, file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter's last collections, which take longer than many a command's work.
