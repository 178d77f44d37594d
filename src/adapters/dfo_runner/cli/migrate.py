"""`dfo migrate`."""

from pkgutil import resolve_name

import click

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import show
from dfo_runner.cli.registry import DEFAULT_MIGRATIONS, MIGRATIONS
from dfo_runner.cli.session import Session, command


@command
@click.argument("contexts", nargs=-1, type=click.Choice(list(MIGRATIONS)))
@json_option
def migrate(session: Session, contexts: tuple[str, ...], as_json: bool) -> None:
    """By default feed, consuming and support. It is safe to repeat, and leaves existing topics as they are."""
    names = list(dict.fromkeys(contexts or DEFAULT_MIGRATIONS))
    created = [topic for name in names for topic in resolve_name(MIGRATIONS[name])(session.settings)]
    show(
        {"contexts": names, "topics_created": created},
        *(f"Created the topic {topic}." for topic in created),
        f"Up to date: {', '.join(names)}.",
        as_json=as_json,
    )
