"""`dfo treasury status`, `trace` and `waiting`."""

from collections.abc import Iterator

import click
from attrs import asdict

from dfo_postgres import SqlConsumerState
from dfo_postgres.treasury.gateway import deliveries_of
from dfo_postgres.treasury.waiting import longest_waits
from dfo_runner import treasury as wiring
from dfo_runner.cli.options import limit_option
from dfo_runner.cli.output import Result, table_of
from dfo_runner.cli.session import Session, reporting
from dfo_runner.wiring import open_migrated
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.support.wording import moment
from dfo_trade_engine.treasury.gateway.records import DeliveryStatus
from dfo_trade_engine.treasury.service import inquiry
from dfo_trade_engine.treasury.service.owners import Owners


@reporting
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The length of each list.")
def status(session: Session, limit: int) -> Result:
    """It includes what waits at the gate, and the trades that an ICE failure keeps from Quantum."""
    _, notes = wiring.entities_streams(session.settings)
    with open_migrated(session.settings, wiring.CONTEXT) as engine:
        with wiring.service_state(session.settings, engine).reading() as state:
            found = inquiry.status(state, limit)
        with SqlConsumerState(engine, notes).reading() as placing:
            unplaced = placing.held.count("waiting") + placing.held.count("dead")
    line = (
        f"Broker deals that cannot be placed, so that any last event stands: {unplaced:,}. See `dfo treasury waiting`."
    )
    lines = [*describe_status(found), *([line] if unplaced else [])]
    return Result(asdict(found) | {"unplaced_broker_deals": unplaced}, *lines)


@reporting
@click.argument("record")
def trace(session: Session, record: str) -> Result:
    """RECORD is TYPE:ID, such as fxDeal:spot_deal:7001. Each change that was sent is shown with its source."""
    with open_migrated(session.settings, wiring.CONTEXT) as engine:
        with wiring.service_state(session.settings, engine).reading() as state:
            found = inquiry.trace(state, record) if record.isprintable() else None
        deliveries = deliveries_of(engine, [record]) if found else []
    if found is None:
        raise InputError(f"No input has named {quote(record)}. A record is TYPE:ID, as in fxDeal:spot_deal:7001.")
    lines = [*describe_trace(found), *map(_carried, deliveries)]
    return Result(asdict(found) | {"gateway": list(map(asdict, deliveries))}, *lines)


@reporting
@limit_option(50)
def waiting(session: Session, limit: int) -> Result:
    """Longest wait first. `dfo held list STREAM` has each item."""
    streams = (*wiring.entities_streams(session.settings), *wiring.service_streams(session.settings))
    with open_migrated(session.settings, wiring.CONTEXT) as engine:
        found = longest_waits(engine, streams, limit + 1)
    waits, more = found[:limit], len(found) > limit
    rows = [
        (each.stream, each.waits_for, each.items, each.dead, f"{each.since:%Y-%m-%d %H:%M:%S}", each.example)
        for each in waits
    ]
    headings = ("Stream", "Waits for", "Items", "Dead", "Since (UTC)", "Such as")
    return Result(
        {"waiting": [asdict(each) for each in waits], "more": more},
        *(table_of(headings, rows) if rows else ["Nothing is waiting. `dfo held list` counts dead letters."]),
        *(["There are more: raise --limit."] if more else []),
    )


def describe_status(found: inquiry.Status) -> Iterator[str]:
    yield "Owners: the service has ICE's trades, and BOS has whatever is not listed."
    for kind, switch in Owners(found.switches).latest.items():
        yield f"  {kind}: {switch.owner}, since {moment(switch.at)}, by {switch.by}: {switch.why}"
    if found.pending:
        counts = ", ".join(f"{type_} {number:,}" for type_, number in found.pending.items())
        yield f"Kept back, as not yet due or not from the owner: {counts}."
    yield f"At the gate: {found.waiting:,} waiting, {found.overdue:,} overdue."
    for wait in found.waits:
        others = f" and {wait.count - 1:,} more" if wait.count > 1 else ""
        yield f"  For {wait.waits_for}, since {moment(wait.since)}: {wait.oldest}{others}"
    yield f"Dead letters among the input: {found.unreadable:,}."
    if found.overdue or found.unreadable:
        yield "  See `dfo held list`."
    yield f"Trades held by an open ICE failure: {found.ice_failures:,}."
    yield from map(_held_trade, found.held_trades)


def describe_trace(found: inquiry.Trace) -> Iterator[str]:
    yield f"{found.record} is {'' if found.is_booked else 'not '}booked."
    if found.is_booked and not found.sent:
        yield "  Quantum had it before the service started."
    for step in found.sent:
        yield f"  {moment(step.sent_at)}  {step.action}  from {step.source}"
    if found.refers_to:
        yield f"  Refers to {', '.join(found.refers_to)}."
    if found.dependants:
        yield f"  Records that refer to it: {found.dependants:,}."
    for reason in found.waiting:
        yield f"  At the gate. {reason}"
    for claim in found.pending:
        why = f"it is due at {moment(claim.due)}" if claim.due else f"{claim.owner} is not the owner"
        yield f"  Not sent from {claim.source}: {why}."
    yield from map(_held_trade, found.held_trades)


def _carried(change: DeliveryStatus) -> str:
    where = f" in {change.file}, which is {change.file_state}" if change.file else ""
    return f"  The {change.mode} gateway has {change.idempotency_key} as {change.state}{where}."


def _held_trade(trade: inquiry.HeldTrade) -> str:
    effect = "its last valid state stands" if trade.was_published else "it was never published"
    name = f"{trade.id or 'A trade with no id'} (ICE leg {trade.trade_leg_id})"
    return f"  {name} has failed since {moment(trade.since)} with {', '.join(trade.codes)}: {effect}."
