"""Options that mean the same on every command."""

from collections.abc import Callable
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

wait_option = click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the lease, if another process holds it.",
)


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"dfo.{parameter.name}"] = value


def common_options[F: Callable[..., Any]](command: F) -> F:
    """Add the options that may come before or after a command's name."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _remember}
    config = click.option("--config", metavar="FILE", help="A TOML file of settings. Default: DFO_CONFIG.", **kept)
    verbose = click.option("-v", "--verbose", is_flag=True, help="Log in more detail.", **kept)
    return config(verbose(command))


def common_value(name: str) -> Any:
    return click.get_current_context().meta.get(f"dfo.{name}")
