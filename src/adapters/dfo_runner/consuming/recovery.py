"""`restore`, `republish` and `rebind`, for any consumer that has output topics."""

from collections.abc import Callable, Mapping

import click
from attrs import frozen

from dfo_postgres.consuming import SqlPublishingTransaction
from dfo_runner.cli.output import Result
from dfo_runner.cli.services import recovery_verb, sent
from dfo_runner.cli.session import Session
from dfo_runner.consuming import CONTEXT, open_recovery
from dfo_runner.settings import Settings
from dfo_runner.wiring import system_clock
from dfo_trade_engine.consuming import recovery as kit
from dfo_trade_engine.delivery.messages import Versioned
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.wording import count


@frozen(kw_only=True)
class OutputStream:
    name: str
    outputs: Mapping[str, type[Versioned]]
    """The event of each output topic."""
    command: str
    parts: type[SqlPublishingTransaction] = SqlPublishingTransaction
    contexts: tuple[str, ...] = (CONTEXT,)


def recovery_commands(stream_of: Callable[[Settings], OutputStream]) -> dict[str, click.Command]:
    """Return the three commands by name, to add to the consumer's group."""

    def run(
        session: Session, job: Callable[[Recovery[SqlPublishingTransaction], Mapping[str, type[Versioned]]], int]
    ) -> int:
        each, settings = stream_of(session.settings), session.settings
        with open_recovery(
            settings,
            each.name,
            each.parts,
            each.outputs,
            contexts=each.contexts,
            command=each.command,
            stop=session.stop,
        ) as recovery:
            return job(recovery, each.outputs)

    @recovery_verb
    def restore(session: Session) -> Result:
        """Rebuild a new or rolled-back database from the output. Stop the consumer first."""
        read = run(session, lambda recovery, kinds: kit.restore(recovery, kinds, system_clock()))
        then = "The next run reads its input from the start, and sends only what is new."
        return Result({"messages": read}, f"Restored from {count(read, 'message')}. {then}")

    @recovery_verb
    def republish(session: Session) -> Result:
        """Refill a lost or repartitioned topic from the database. Stop the consumer first."""
        return sent("messages", run(session, lambda recovery, kinds: recovery.republish(kinds, kit.last_published)))

    @recovery_verb
    def rebind(session: Session) -> Result:
        """Move to the destination now configured, and fill it. Stop the consumer first."""
        messages = run(session, lambda recovery, kinds: recovery.rebind(kinds, kit.last_published))
        return sent("messages", messages, has_moved=True)

    return {"restore": restore, "republish": republish, "rebind": rebind}
