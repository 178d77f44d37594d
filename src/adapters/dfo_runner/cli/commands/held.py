"""`dfo held`: the messages that consumers have set aside."""

from collections.abc import Collection, Sequence

import click
from sqlalchemy import Engine

from dfo_postgres.consuming import SqlConsumerState, held_counts
from dfo_postgres.status import SqlStatus
from dfo_runner.cli.options import limit_option, signed
from dfo_runner.cli.output import Result, table_of
from dfo_runner.cli.session import Session, reporting
from dfo_runner.consuming import CONTEXT
from dfo_runner.wiring import open_migrated, system_clock
from dfo_trade_engine.choices import choices
from dfo_trade_engine.consuming import Held, held_messages
from dfo_trade_engine.consuming.records import HoldKind
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.wording import count

_KINDS = choices(HoldKind)
_SEQUENCE = click.IntRange(0, 2**63 - 1)


@reporting
@click.argument("stream", required=False)
@click.option("--kind", type=click.Choice(_KINDS), help="Only messages of this kind.")
@click.option("--after", type=_SEQUENCE, default=0, metavar="SEQUENCE", help="Go on from an earlier page.")
@limit_option(50)
def list_held(session: Session, stream: str | None, kind: HoldKind | None, after: int, limit: int) -> Result:
    """List a stream's held messages, oldest first. With no stream, count those of every stream."""
    with open_migrated(session.settings, CONTEXT) as engine:
        if stream is None:
            return _counts(engine, [kind] if kind else _KINDS)
        with SqlConsumerState(engine, stream).reading() as state:
            found = state.held.page(after, limit + 1, kind)
        hint = [] if found else _if_unknown(engine, stream)
    messages, more = found[:limit], len(found) > limit
    rows = [
        (each.sequence, each.kind, each.key, f"{each.since:%Y-%m-%d %H:%M:%S}", each.waits_for or "", each.reason)
        for each in messages
    ]
    return Result(
        {"stream": stream, "held": [_facts(message) for message in messages], "more": more},
        *table_of(("Sequence", "Kind", "Key", "Since (UTC)", "Waits for", "Reason"), rows),
        *([f"There are more: add --after {messages[-1].sequence}."] if more else []),
        *hint,
    )


@reporting
@click.argument("stream")
@click.argument("sequence", type=_SEQUENCE)
def show_held(session: Session, stream: str, sequence: int) -> Result:
    """Show one held message, with its content."""
    with open_migrated(session.settings, CONTEXT) as engine, SqlConsumerState(engine, stream).reading() as state:
        [message] = _all_of([sequence], state.held.get([sequence]), stream)
    facts = _with_content(message)
    lines = (f"{name.replace('_', ' ').capitalize()}: {fact}" for name, fact in facts.items() if fact is not None)
    return Result(facts, *lines)


@reporting
@click.argument("stream")
@click.argument("sequences", nargs=-1, type=_SEQUENCE)
@click.option("--dead", is_flag=True, help="Every dead letter of the stream.")
@signed
def replay(session: Session, stream: str, sequences: tuple[int, ...], dead: bool) -> Result:
    """Have the stream's consumer try messages again."""
    if bool(sequences) == dead:
        raise click.UsageError("Give either sequences or --dead.")
    with open_migrated(session.settings, CONTEXT) as engine:
        repo = SqlConsumerState(engine, stream)
        if sequences:
            with repo.work() as state:
                asked = _all_of(sequences, held_messages.request_replay(state, sequences, system_clock()), stream)
            due = [message.sequence for message in asked]
        else:
            due = held_messages.replay_dead(repo, system_clock())
        hint = [] if due else _if_unknown(engine, stream)
    line = f"{count(len(due), 'message')} will be tried again, as soon as the consumer of {stream} runs."
    return Result({"stream": stream, "due": due}, line, *hint)


@reporting
@click.argument("stream")
@click.argument("sequences", nargs=-1, required=True, type=_SEQUENCE)
@signed
def discard(session: Session, stream: str, sequences: tuple[int, ...]) -> Result:
    """Give up on messages for good, and let through any queued behind them."""
    with open_migrated(session.settings, CONTEXT) as engine, SqlConsumerState(engine, stream).work() as state:
        gone = _all_of(sequences, held_messages.discard(state, sequences, system_clock()), stream)
    line = f"Discarded {count(len(gone), 'message')}."
    return Result({"stream": stream, "discarded": [_with_content(message) for message in gone]}, line)


@click.group(commands={"list": list_held, "show": show_held, "replay": replay, "discard": discard})
def held() -> None:
    """A stream is a consumer's name. Start with `dfo held list`."""


def _if_unknown(engine: Engine, stream: str) -> list[str]:
    """A mistyped name holds nothing, which must not pass for good news."""
    names = [each.name for each in SqlStatus(engine).read().streams]
    if stream in names:
        return []
    return [f"This database knows no stream named {stream}. It has: {', '.join(names) or 'none'}."]


def _all_of(sequences: Collection[int], found: Sequence[Held], stream: str) -> Sequence[Held]:
    if missing := set(sequences) - {message.sequence for message in found}:
        raise SettingsError(f"{stream} holds no message {min(missing)}, so nothing was done. See `dfo held list`.")
    return found


def _counts(engine: Engine, kinds: Sequence[HoldKind]) -> Result:
    streams = {stream: {kind: found.get(kind, 0) for kind in kinds} for stream, found in held_counts(engine).items()}
    rows = [(stream, *counts.values()) for stream, counts in streams.items()]
    return Result({"streams": streams}, *table_of(("Stream", *map(str.capitalize, kinds)), rows))


def _facts(message: Held) -> dict[str, object]:
    names = ("sequence", "kind", "key", "version", "reason", "waits_for", "since", "attempts", "retry_at")
    partition, offset, *_ = message.record
    place = {"topic": partition.topic, "partition": partition.number, "offset": offset}
    return {name: getattr(message, name) for name in names} | place


def _with_content(message: Held) -> dict[str, object]:
    value = message.record.value
    return _facts(message) | {"value": None if value is None else value.decode(errors="backslashreplace")}
