"""Walks the `dfo` command."""

import click

from dfo_runner.cli.root import dfo


def every_command(group=dfo, prefix=""):
    """Return each command and group by the words that follow `dfo`."""
    found = {}
    for name in group.commands:
        _, command, _ = group.resolve_command(click.Context(group), [name])
        found[prefix + name] = command
        if isinstance(command, click.Group):
            found |= every_command(command, f"{prefix}{name} ")
    return found
