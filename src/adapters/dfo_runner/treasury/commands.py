"""`dfo treasury`. Nothing here is imported until it is run."""

import click

from dfo_runner.cli.root import LazyGroup

COMMANDS = {
    "entities": ("dfo_runner.treasury.entities_commands:entities", "Publish each broker deal's entity and branch."),
    "import-history": ("dfo_runner.treasury.entities_commands:import_history", "Load clients' past branches."),
    "waiting": ("dfo_runner.treasury.entities_commands:waiting", "Show what waits for what, and since when."),
    "gateway": ("dfo_runner.treasury.gateway:gateway", "Deliver instruments as QXT files, to a shadow or Quantum."),
    "files": ("dfo_runner.treasury.gateway:files", "List the files that have failed or are on their way."),
    "retry": ("dfo_runner.treasury.gateway:retry", "Send again what was in a file that Quantum refused."),
    "recover": ("dfo_runner.treasury.gateway:recover", "Teach a new or older database what the gateway has sent."),
    "compare": ("dfo_runner.treasury.gateway:compare", "Compare our files with the legacy ones, by record."),
    "service": ("dfo_runner.treasury.service_commands:service", "Publish instruments for Quantum, in order."),
    "seed": ("dfo_runner.treasury.service_commands:seed", "Name records that Quantum had before the service."),
    "switch": ("dfo_runner.treasury.service_commands:switch", "Move a type from BOS to the service, or back."),
    "status": ("dfo_runner.treasury.service_status:status", "Show the owners, and what has not reached Quantum."),
    "trace": ("dfo_runner.treasury.service_status:trace", "Follow a record back to its sources."),
}
"""The click command, and its line in `dfo treasury --help`."""


@click.group(cls=LazyGroup, registry=COMMANDS)
def treasury() -> None:
    """Run `dfo migrate treasury` first."""
