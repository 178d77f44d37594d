"""`dfo held`: the messages that consumers have set aside."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import click
from sqlalchemy import Engine

from dfo_postgres import require_migrated
from dfo_postgres.consuming import SqlConsumerState, held_counts
from dfo_postgres.status import SqlStatus
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import printable, show
from dfo_runner.cli.session import Session, command
from dfo_runner.consuming.wiring import CONTEXT
from dfo_runner.wiring import open_engine, system_clock
from dfo_trade_engine.choices import choices
from dfo_trade_engine.consuming import Held, held_messages
from dfo_trade_engine.consuming.records import HoldKind
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.wording import count

_KINDS = choices(HoldKind)
_PAGE = 500
_SEQUENCE = click.IntRange(0, 2**63 - 1)


@command
@click.argument("stream", required=False)
@click.option("--kind", type=click.Choice(_KINDS), help="Only messages of this kind.")
@click.option("--after", type=_SEQUENCE, default=0, metavar="SEQUENCE", help="Go on from an earlier page.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50, show_default=True)
@json_option
def list_held(
    session: Session, stream: str | None, kind: HoldKind | None, after: int, limit: int, as_json: bool
) -> None:
    """List a stream's held messages, oldest first. With no stream, count those of every stream."""
    with _database(session) as engine:
        if stream is None:
            _show_counts(engine, [kind] if kind else _KINDS, as_json)
            return
        with SqlConsumerState(engine, stream).reading() as state:
            found = state.held.page(after, limit + 1, kind)
        hint = [] if found else _if_unknown(engine, stream)
    messages, more = found[:limit], len(found) > limit
    rows = [
        (each.sequence, each.kind, each.key, f"{each.since:%Y-%m-%d %H:%M:%S}", each.waits_for or "", each.reason)
        for each in messages
    ]
    show(
        {"stream": stream, "held": [_facts(message) for message in messages], "more": more},
        *table_of(("Sequence", "Kind", "Key", "Since (UTC)", "Waits for", "Reason"), rows),
        *([f"There are more: add --after {messages[-1].sequence}."] if more else []),
        *hint,
        as_json=as_json,
    )


@command
@click.argument("stream")
@click.argument("sequence", type=_SEQUENCE)
@json_option
def show_held(session: Session, stream: str, sequence: int, as_json: bool) -> None:
    """Show one held message, with its content."""
    with _database(session) as engine, SqlConsumerState(engine, stream).reading() as state:
        [message] = _all_of([sequence], state.held.get([sequence]), stream)
    facts = _with_content(message)
    lines = (f"{name.replace('_', ' ').capitalize()}: {fact}" for name, fact in facts.items() if fact is not None)
    show(facts, *lines, as_json=as_json)


@command
@click.argument("stream")
@click.argument("sequences", nargs=-1, type=_SEQUENCE)
@click.option("--dead", is_flag=True, help="Every dead letter of the stream.")
@json_option
def replay(session: Session, stream: str, sequences: tuple[int, ...], dead: bool, as_json: bool) -> None:
    """Have the stream's consumer try messages again."""
    if bool(sequences) == dead:
        raise click.UsageError("Give either sequences or --dead.")
    due: list[int] = []
    with _database(session) as engine:
        repo = SqlConsumerState(engine, stream)
        if sequences:
            with repo.work() as state:
                asked = _all_of(sequences, held_messages.request_replay(state, sequences, system_clock()), stream)
            due = [message.sequence for message in asked]
        while dead:
            with repo.work() as state:
                page = [message.sequence for message in state.held.page(due[-1] if due else 0, _PAGE, "dead")]
                held_messages.request_replay(state, page, system_clock())
            due += page
            dead = len(page) == _PAGE
        hint = [] if due else _if_unknown(engine, stream)
    line = f"{count(len(due), 'message')} will be tried again, as soon as the consumer of {stream} runs."
    show({"stream": stream, "due": due}, line, *hint, as_json=as_json)


@command
@click.argument("stream")
@click.argument("sequences", nargs=-1, required=True, type=_SEQUENCE)
@json_option
def discard(session: Session, stream: str, sequences: tuple[int, ...], as_json: bool) -> None:
    """Give up on messages for good, and let through any queued behind them."""
    with _database(session) as engine, SqlConsumerState(engine, stream).work() as state:
        gone = _all_of(sequences, held_messages.discard(state, sequences, system_clock()), stream)
    line = f"Discarded {count(len(gone), 'message')}."
    show({"stream": stream, "discarded": [_with_content(message) for message in gone]}, line, as_json=as_json)


@click.group(commands={"list": list_held, "show": show_held, "replay": replay, "discard": discard})
def held() -> None:
    """A stream is a consumer's name. Start with `dfo held list`."""


@contextmanager
def _database(session: Session) -> Iterator[Engine]:
    with open_engine(session.settings) as engine:
        require_migrated(engine, [CONTEXT])
        yield engine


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


def _show_counts(engine: Engine, kinds: Sequence[HoldKind], as_json: bool) -> None:
    streams = {stream: {kind: found.get(kind, 0) for kind in kinds} for stream, found in held_counts(engine).items()}
    rows = [(stream, *counts.values()) for stream, counts in streams.items()]
    show({"streams": streams}, *table_of(("Stream", *map(str.capitalize, kinds)), rows), as_json=as_json)


def _facts(message: Held) -> dict[str, object]:
    names = ("sequence", "kind", "key", "version", "reason", "waits_for", "since", "attempts", "retry_at")
    partition, offset, *_ = message.record
    place = {"topic": partition.topic, "partition": partition.number, "offset": offset}
    return {name: getattr(message, name) for name in names} | place


def _with_content(message: Held) -> dict[str, object]:
    value = message.record.value
    return _facts(message) | {"value": None if value is None else value.decode(errors="backslashreplace")}


def table_of(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return ["Nothing is held."]
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]
