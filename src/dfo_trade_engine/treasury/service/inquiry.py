"""What an operator asks of the service. These only read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from attrs import frozen

from dfo_trade_engine.consuming import held_messages
from dfo_trade_engine.consuming.records import Held
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.treasury.service.claims import Claim
from dfo_trade_engine.treasury.service.ledger import RecordEntry
from dfo_trade_engine.treasury.service.owners import Switch
from dfo_trade_engine.treasury.service.ports import ServiceTransaction


@frozen(kw_only=True)
class Wait:
    waits_for: str
    count: int
    since: datetime
    oldest: str
    """The record that has waited longest."""


@frozen(kw_only=True)
class HeldTrade:
    """An ICE leg with an open failure, so that Quantum has an older state of it or none."""

    trade_leg_id: int
    id: str | None
    was_published: bool
    codes: tuple[str, ...]
    since: datetime


@frozen(kw_only=True)
class Status:
    switches: Sequence[Switch]
    """Oldest first. The last of a kind names its owner."""
    pending: Mapping[str, int]
    waiting: int
    waits: Sequence[Wait]
    """The oldest few."""
    overdue: int
    """Dead letters at the gate."""
    unreadable: int
    """Dead letters among the input."""
    ice_failures: int
    held_trades: Sequence[HeldTrade]


@frozen(kw_only=True)
class Step:
    idempotency_key: str
    action: str
    source: str
    sent_at: datetime


@frozen(kw_only=True)
class Pending:
    owner: str
    source: str
    due: datetime | None


@frozen(kw_only=True)
class Trace:
    record: str
    is_booked: bool
    """It is in Quantum once the topic has been imported."""
    source: str | None
    """Of its latest state."""
    refers_to: Sequence[str]
    dependants: int
    sent: Sequence[Step]
    waiting: Sequence[str]
    """Why each of its changes is at the gate."""
    pending: Sequence[Pending]
    held_trades: Sequence[HeldTrade]


def status(state: ServiceTransaction, limit: int) -> Status:
    counts: Counter[str] = Counter()
    oldest: dict[str, Held] = {}
    for held in held_messages.every(state.gate.held):
        counts[need := held.waits_for or held.key] += 1
        if len(oldest) < limit:
            oldest.setdefault(need, held)
    return Status(
        switches=state.switches.all(),
        pending=state.ledger.pending_counts(),
        waiting=state.gate.held.count("waiting"),
        waits=[Wait(waits_for=need, count=counts[need], since=it.since, oldest=it.key) for need, it in oldest.items()],
        overdue=state.gate.held.count("dead"),
        unreadable=state.held.count("dead"),
        ice_failures=state.failures.count(),
        held_trades=list(map(_held_trade, state.failures.page(limit))),
    )


def trace(state: ServiceTransaction, record: str) -> Trace | None:
    """Return None for a record that nothing has named."""
    entry = state.ledger.get([record]).get(record)
    failures = state.failures.of_trade(record.partition(":")[2])
    if entry is None and not failures:
        return None
    entry = entry or RecordEntry()
    return Trace(
        record=record,
        is_booked=entry.is_booked,
        source=entry.last.source if entry.last else None,
        refers_to=entry.uses,
        dependants=entry.dependants,
        sent=[
            Step(idempotency_key=sent.idempotency_key, action=sent.action, source=sent.source, sent_at=sent.at)
            for sent in entry.trail
        ],
        waiting=[held.reason for held in state.gate.held.of_keys([storable_key(record)])],
        pending=list(map(_pending, entry.pending.values())),
        held_trades=list(map(_held_trade, failures)),
    )


def _pending(claim: Claim) -> Pending:
    return Pending(owner=claim.owner, source=claim.source, due=claim.due)


def _held_trade(failure: IceTradeFailure) -> HeldTrade:
    return HeldTrade(
        trade_leg_id=failure.trade_leg_id,
        id=failure.id,
        was_published=failure.last_published_version is not None,
        codes=tuple(violation.code for violation in failure.violations),
        since=failure.first_seen,
    )
