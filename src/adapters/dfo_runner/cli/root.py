"""The top of the command. It imports little but click, so that `dfo --help` is quick."""

from pkgutil import resolve_name
from typing import Any

import click

from dfo_runner.cli.options import common_options
from dfo_runner.cli.registry import COMMANDS, Registry


class LazyGroup(click.Group):
    """Lists its commands from a registry, and imports only the one that is run."""

    def __init__(self, name: str, *, registry: Registry, **kwargs: Any) -> None:
        self._registry = registry
        self._entries = {each: entry for section in registry.values() for each, entry in section.items()}
        stand_ins = {each: click.Command(each, help=summary) for each, (_, summary) in self._entries.items()}
        super().__init__(name, commands=stand_ins, **kwargs)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self._entries))
        for heading, section in self._registry.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in section.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name is not None:
            path, summary = self._entries[name]
            command = resolve_name(f"dfo_runner.cli.commands.{path}")
            command.help = f"{summary}\n\n{command.callback.__doc__ or ''}"
        return name, command, rest


@click.group(cls=LazyGroup, registry=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dfo-trade-engine")
@common_options
def dfo() -> None:
    """Publish ICE's FX trade legs as ordered, idempotent events.

    Settings come from DFO_* variables or a TOML file. New here? Run `dfo demo`.
    """
