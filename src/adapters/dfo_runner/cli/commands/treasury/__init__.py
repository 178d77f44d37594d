"""`dfo treasury`."""

import click

from dfo_runner.cli.registry import TREASURY_COMMANDS
from dfo_runner.cli.root import LazyGroup


@click.group(cls=LazyGroup, registry=TREASURY_COMMANDS)
def treasury() -> None:
    """Run `dfo migrate treasury` first."""
