"""`dfo treasury`. Nothing here is imported until it is run."""

import click

from dfo_runner.cli.root import LazyGroup

COMMANDS = {
    "entities": ("dfo_runner.treasury.entities_commands:entities", "Publish each broker deal's entity and branch."),
    "import-history": ("dfo_runner.treasury.entities_commands:import_history", "Load clients' past branches."),
    "waiting": ("dfo_runner.treasury.entities_commands:waiting", "Show what waits for what, and since when."),
}
"""The click command, and its line in `dfo treasury --help`."""


@click.group(cls=LazyGroup, registry=COMMANDS)
def treasury() -> None:
    """Run `dfo migrate treasury` first."""
