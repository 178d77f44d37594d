"""`restore`, `republish` and `rebind`, for any consumer that has output topics."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import click
from attrs import frozen

from dfo_postgres import require_migrated
from dfo_postgres.consuming import SqlConsumerState, SqlPublishingTransaction
from dfo_runner.cli.options import json_option, wait_option
from dfo_runner.cli.output import show
from dfo_runner.cli.session import Session, command
from dfo_runner.consuming.wiring import CONTEXT
from dfo_runner.looping import when_lease_is_free
from dfo_runner.settings import Settings
from dfo_runner.wiring import open_engine, open_publisher, system_clock
from dfo_trade_engine.consuming.records import Versioned
from dfo_trade_engine.consuming.recovery import Recovery
from dfo_trade_engine.wording import count


@frozen(kw_only=True)
class OutputStream:
    name: str
    outputs: Mapping[str, type[Versioned]]
    """The event of each output topic."""
    command: str
    parts: type[SqlPublishingTransaction] = SqlPublishingTransaction
    contexts: tuple[str, ...] = (CONTEXT,)


type StreamOf = Callable[[Settings], OutputStream]

_JOBS: dict[str, tuple[Callable[[Recovery], int], str, str]] = {
    "restore": (
        Recovery.restore,
        "Rebuild a new or rolled-back database from the output. Stop the consumer first.",
        "Restored from {}. The next run reads its input from the start, and sends only what is new.",
    ),
    "republish": (
        Recovery.republish,
        "Refill a lost or repartitioned topic from the database. Stop the consumer first.",
        "Sent {}.",
    ),
    "rebind": (
        Recovery.rebind,
        "Move to the destination now configured, and fill it. Stop the consumer first.",
        "The database now follows these settings. Sent {}.",
    ),
}


def recovery_commands(stream_of: StreamOf) -> dict[str, click.Command]:
    """Return the three commands by name, to add to the consumer's group."""
    return {name: _command(stream_of, *job) for name, job in _JOBS.items()}


def _command(stream_of: StreamOf, job: Callable[[Recovery], int], purpose: str, result: str) -> click.Command:
    def recover(session: Session, wait: int, as_json: bool) -> None:
        with _open_recovery(session, stream_of(session.settings)) as recovery:
            messages = when_lease_is_free(lambda: job(recovery), wait, session.stop)
        show({"messages": messages}, result.format(count(messages, "message")), as_json=as_json)

    recover.__doc__ = purpose
    return command(wait_option(json_option(recover)))


@contextmanager
def _open_recovery(session: Session, stream: OutputStream) -> Iterator[Recovery]:
    with open_engine(session.settings) as engine, open_publisher(session.settings) as publisher:
        require_migrated(engine, stream.contexts)
        yield Recovery(
            repo=SqlConsumerState(engine, stream.name, stream.parts),
            publisher=publisher,
            outputs=stream.outputs,
            command=stream.command,
            clock=system_clock,
            should_stop=session.stop.is_set,
        )
