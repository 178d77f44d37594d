"""The verbs and options that every service has, so that an operator who knows one knows them all."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

import click
from attrs import asdict

from dfo_runner.cli.options import signed, wait_option
from dfo_runner.cli.output import Result
from dfo_runner.cli.session import Session, reporting
from dfo_runner.consuming.options import once_option
from dfo_runner.settings import Settings
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import StorageError
from dfo_trade_engine.wording import count
lazy from dfo_runner.cli.commands.status import status_of
lazy from dfo_runner.looping import when_lease_is_free
lazy from dfo_runner.runtime.service import Service
lazy from dfo_trade_engine.consuming.consumer import Tally


def run_verb[R](
    tell: Callable[[R], Result], standing_by: Mapping[str, object] | None = None
) -> Callable[[Callable[..., AbstractContextManager[Service[R]]]], click.Command]:
    """Make the command that runs a service, of a function that opens it. `tell` puts its result in words.

    With `standing_by`, a run with `--once` that finds the lease held has that result, and is no failure.
    """

    def decorate(open_service: Callable[..., AbstractContextManager[Service[R]]]) -> click.Command:
        @wraps(open_service)
        def run(session: Session, once: bool, **options: Any) -> Result:
            with open_service(session, **options) as service:
                try:
                    return tell(service.run(once=once, stop=session.stop))
                except LeaseHeldError as error:
                    if standing_by is None:
                        raise
                    return Result({**standing_by, "outcome": "lease-held"}, str(error))
                except StorageError:
                    if once:
                        raise
                    return Result({}, "Stopped. The database did not answer, so there are no figures.")

        return reporting(once_option(run))

    return decorate


def recovery_verb(job: Callable[[Session], Result]) -> click.Command:
    """Make `restore`, `republish` or `rebind` of a function that needs the lease."""

    @wraps(job)
    def recover(session: Session, wait: int) -> Result:
        return when_lease_is_free(lambda: job(session), wait, session.stop)

    return reporting(wait_option(signed(recover)))


def service_group(
    run: click.Command, streams: Callable[[Settings], Collection[str]], **verbs: click.Command
) -> click.Group:
    """Make a group that runs the service when no verb is named. Its `status` shows the streams."""

    @reporting
    def status(session: Session) -> Result:
        """Show the lease, the outbox, the held messages and the alerts."""
        return status_of(session.settings, streams(session.settings))

    def invoke(**options: Any) -> None:
        assert run.callback
        if not (verb := click.get_current_context().invoked_subcommand):
            run.callback(**options)
        elif any(options.values()):
            raise click.UsageError(f"Options go after `{verb}`.")

    commands = {"status": status, **verbs}
    return click.Group(
        run.name, commands, invoke_without_command=True, callback=invoke, params=run.params, help=run.help
    )


def consumed(tally: Tally) -> Result:
    handled, repeats = count(tally.handled, "message"), count(tally.repeats, "repeat")
    return Result(asdict(tally), f"Handled {handled}, dropped {repeats}, held {tally.held}.")


def sent(key: str, messages: int, *, has_moved: bool = False) -> Result:
    moved = "The database now follows these settings. " if has_moved else ""
    return Result({key: messages}, f"{moved}Sent {count(messages, 'message')}.")
