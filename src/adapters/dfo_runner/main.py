"""The entry point of `dfo`. It is installed with the base package too, which lacks the command's libraries."""

import gc
import sys

from dfo_runner.extras import advice_for
from dfo_runner.tuning import tune_process
lazy from dfo_runner.cli.root import dfo


def main() -> None:
    tune_process()
    # httpx would import rich and pygments for a command of its own. It does without if that import fails.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        dfo(prog_name="dfo")
    except ModuleNotFoundError as error:
        if (advice := advice_for(error)) is None:
            raise
        print(advice, file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter's last collections, which take longer than many a command's work.
