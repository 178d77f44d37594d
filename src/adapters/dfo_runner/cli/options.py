"""Options that mean the same on every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any
lazy import logging
lazy from datetime import datetime

import click

lazy from dfo_runner.settings.values import parse_time

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

wait_option = click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the lease, if another process holds it.",
)


def signature_options[F: Callable[..., Any]](command: F, *, required: bool = True) -> F:
    """Add `--by` and `--why`, for a command that stores them."""
    by = click.option("--by", required=required, metavar="NAME", help="Who is doing it, for the record.")
    why = click.option("--why", required=required, metavar="REASON", help="Why, for the record.")
    return by(why(command))


def signed[R](command: Callable[..., R]) -> Callable[..., R]:
    """Add `--by` and `--why` to a command that sends or withdraws something and stores neither. They are logged."""

    @wraps(command)
    def log_and_run(*arguments: Any, by: str | None, why: str | None, **options: Any) -> R:
        if by or why:
            words = click.get_current_context().command_path, by or "someone", why or "no reason given"
            logging.getLogger(__name__).info("`%s`, by %s: %s", *words, extra={"by": by, "why": why})
        return command(*arguments, **options)

    return signature_options(log_and_run, required=False)


def limit_option[F: Callable[..., Any]](default: int, most: int = 10_000) -> Callable[[F], F]:
    return click.option(
        "--limit", type=click.IntRange(1, most), default=default, show_default=True, help="The most to list."
    )


def moment(text: str) -> datetime:
    """The type of an option that takes a time."""
    try:
        return parse_time(text)
    except ValueError, OverflowError:
        raise click.BadParameter("give a date or a time, such as 2025-09-01 or 2025-09-01T10:00+01:00.") from None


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
