"""The entry point of `dfo`. It is installed with the base package too, which lacks the command's libraries."""

import sys

from dfo_runner.extras import advice_for


def main() -> None:
    try:
        from dfo_runner.cli.root import dfo

        dfo(prog_name="dfo")
    except ModuleNotFoundError as error:
        if (advice := advice_for(error)) is None:
            raise
        print(advice, file=sys.stderr)
        sys.exit(2)
