"""`dfo demo`."""

from pkgutil import resolve_name

import click

from dfo_runner.cli.registry import DEFAULT_CONTEXT, DEMOS
from dfo_runner.cli.session import Session, command
from dfo_runner.cli.stage import open_stage


@command
@click.argument("context", type=click.Choice(list(DEMOS)), default=DEFAULT_CONTEXT)
@click.option("--kafka", metavar="HOST:PORT", help="Publish to this broker, on new topics named dfo-demo.*")
@click.option("--database", metavar="URL", help="Keep state here. A database in real use is refused.")
def demo(_: Session, context: str, kafka: str | None, database: str | None) -> None:
    """It writes to ./dfo-demo/, starts afresh each time, and ignores your DFO_* settings."""
    play = resolve_name(DEMOS[context])
    with open_stage(kafka, database) as stage:
        play(stage)
