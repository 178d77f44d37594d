"""`dfo migrate` and `dfo demo`."""

from pkgutil import resolve_name

import click

from dfo_runner.cli.output import Result
from dfo_runner.cli.registry import DEFAULT_MIGRATIONS, DEMOS, MIGRATIONS
from dfo_runner.cli.session import Session, command, reporting


@reporting
@click.argument("contexts", nargs=-1, type=click.Choice(MIGRATIONS))
def migrate(session: Session, contexts: tuple[str, ...]) -> Result:
    """By default feed, consuming and support. It is safe to repeat, and leaves existing topics as they are."""
    names = list(dict.fromkeys(contexts or DEFAULT_MIGRATIONS))
    created = [topic for name in names for topic in resolve_name(f"dfo_runner.{name}:migrate")(session.settings)]
    return Result(
        {"contexts": names, "topics_created": created},
        *(f"Created the topic {topic}." for topic in created),
        f"Up to date: {', '.join(names)}.",
    )


@command
@click.argument("context", type=click.Choice(DEMOS), default=DEMOS[0])
@click.option("--kafka", metavar="HOST:PORT", help="Publish to this broker, on new topics named dfo-demo.*")
@click.option("--database", metavar="URL", help="Keep state here. A database in real use is refused.")
def demo(_: Session, context: str, kafka: str | None, database: str | None) -> None:
    """It writes to ./dfo-demo/, starts afresh each time, and ignores your DFO_* settings."""
    play = resolve_name(f"dfo_demo.{context}:play")
    with resolve_name("dfo_demo.environment:open_environment")(kafka, database) as environment:
        play(environment)
