"""The top of the command. It imports little but click, so that `dfo --help` is quick."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import click

from dfo_runner.cli.options import common_options
from dfo_runner.cli.registry import COMMANDS


class LazyGroup(click.Group):
    """Lists its commands from a registry, and imports only the one that is run."""

    def __init__(self, name: str, *, registry: Mapping[str, tuple[str, str]], **kwargs: Any) -> None:
        stand_ins = {each: click.Command(each, help=summary) for each, (_, summary) in registry.items()}
        super().__init__(name, commands=stand_ins, **kwargs)
        self._registry = registry

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._registry)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name is not None:
            path, summary = self._registry[name]
            command = resolve_name(path)
            command.help = f"{summary}\n\n{command.callback.__doc__ or ''}"
        return name, command, rest


@click.group(cls=LazyGroup, registry=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dfo-trade-engine")
@common_options
def dfo() -> None:
    """Publish ICE's FX trade legs as ordered, idempotent events.

    Settings come from DFO_* variables or a TOML file. New here? Run `dfo demo`.
    """
