"""Turns BOS's changes into facts. Each row's fact depends on that row's changes alone, so topics may interleave."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from attrs import Factory, asdict, define, fields, frozen

from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.consuming.records import Incoming, Reader, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealTerms
from dfo_trade_engine.events.codec import decode, encode, format_time
from dfo_trade_engine.treasury.entities.history import BranchChange
from dfo_trade_engine.treasury.entities.ports import ALLOCATION, BROKER_DEAL, CLIENT, Fact, Facts
from dfo_trade_engine.treasury.entities.rule import OF_A_FORWARD, Allocation, Trade
from dfo_trade_engine.treasury.entities.timestamps import Stamp, later, note_stamps

_LONGEST_TEXT = 200


@frozen(kw_only=True)
class BrokerDeal:
    terms: BrokerDealTerms | None
    """None if all that was ever seen of it is its deletion."""
    created_at: datetime | None
    is_deleted: bool


@define(kw_only=True)
class Touched:
    deals: set[str] = Factory(set)
    trades: set[str] = Factory(set)
    clients: set[str] = Factory(set)
    client_times: list[datetime | None] = Factory(list)

    @property
    def clients_since(self) -> datetime | None:
        """No trade booked before this is affected by the clients' changes."""
        return None if None in self.client_times else min(filter(None, self.client_times), default=None)


def every_change(changes: Reader[RowChange]) -> Reader[RowChange]:
    """For clients, whose old changes count as much as the last: none is dropped as stale or waits for another."""

    def read(record: Record) -> Incoming[RowChange] | None:
        incoming = changes(record)
        return incoming and Incoming(f"{incoming.event.key}@{incoming.version}", None, incoming.event)

    return read


def trade_columns(table: str) -> tuple[str, ...]:
    """Return all that is read of a trade."""
    return ("forward_id",) if table in OF_A_FORWARD else ("client_id", "created_at")


def record(changes: Sequence[RowChange], store: Facts, now: datetime) -> Touched:
    touched = Touched()
    stamps: dict[str, Stamp] = {}
    facts: dict[str, Fact | None] = dict(store.get({change.key for change in changes if change.table != CLIENT}))
    for change in changes:
        last = facts.get(change.key)
        if change.table == BROKER_DEAL:
            facts[change.key] = _deal(change, last)
            touched.deals.add(change.id)
        elif change.table == ALLOCATION:
            facts[change.key] = fact = _allocation(change, last)
            touched.deals.update(each.owner.partition(":")[2] for each in (last, fact) if each)
        elif change.operation == "delete":
            continue  # What was allocated keeps its branch when a trade or a client is archived.
        elif change.table != CLIENT:
            facts[change.key] = _trade(change, last)
            touched.trades.add(change.key)
        elif fact := _branch_change(change):
            facts[fact.key] = fact
            touched.clients.add(change.id)
            touched.client_times.append(None if change.operation == "create" else change.committed_at)
        for name in _altered(change, last, facts.get(change.key)):
            stamp = Stamp(at=change.committed_at or now, is_snapshot=change.operation == "snapshot" and last is None)
            stamps[name] = later(stamp, stamps.get(name))
    note_stamps(stamps, store)
    store.replace(facts.keys(), [fact for fact in facts.values() if fact])
    return touched


def _altered(change: RowChange, last: Fact | None, new: Fact | None) -> set[str]:
    """Return the deals, or the trade, that the change gives a new time. A trade is older than its allocations."""
    if new == last or (last is None and change.table not in (BROKER_DEAL, ALLOCATION)):
        return set()
    return {each.owner for each in (last, new) if each}


def _deal(change: RowChange, last: Fact | None) -> Fact:
    known = decode(last.value, BrokerDeal) if last else None
    terms, created_at = (known.terms, known.created_at) if known else (None, None)
    if change.operation != "delete":
        required = [field.name for field in fields(BrokerDealTerms) if field.name != "deal_set_id"]
        terms = _built(BrokerDealTerms, _values(change, terms, required))
        created_at = _values(change, known, ["created_at"])["created_at"]
    deal = BrokerDeal(terms=terms, created_at=created_at, is_deleted=change.operation == "delete")
    return Fact(change.key, change.key, encode(deal))


def _allocation(change: RowChange, last: Fact | None) -> Fact | None:
    if change.operation == "delete":
        return None
    values = _values(change, last and decode(last.value, Allocation), ["broker_deal_id"])
    allocation = _built(Allocation, values | {"id": change.id})
    return Fact(change.key, f"{BROKER_DEAL}:{allocation.broker_deal_id}", encode(allocation))


def _trade(change: RowChange, last: Fact | None) -> Fact:
    required = trade_columns(change.table)
    values = _values(change, last and decode(last.value, Trade), required)
    return Fact(change.key, change.key, encode(_built(Trade, values)))


def _branch_change(change: RowChange) -> Fact | None:
    if "branch" not in change.values or change.committed_at is None:
        return None
    noted = BranchChange(
        branch=_values(change, None, [])["branch"],
        at=change.committed_at,
        position=change.position or 0,
        is_creation=change.operation == "create",
    )
    return Fact(f"{change.key}@{format_time(noted.at)}/{noted.position}", change.key, encode(noted))


def _values(change: RowChange, last: Any, required: Sequence[str]) -> dict[str, Any]:
    """Return the whole row, taking from the last record any column that the change leaves out as unchanged."""
    values = (asdict(last, recurse=False) if last else {}) | _trimmed(change.values)
    for name, value in values.items():
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise InputError(f"{change.table}.{name} is longer than {_LONGEST_TEXT} characters.")
    if blank := [name for name in required if values.get(name) is None]:
        raise InputError(f"The {change.table} has no {', '.join(blank)}. Put it right in BOS.")
    return values


def _built(kind: Any, values: Mapping[str, Any]) -> Any:
    return kind(**{field.name: values.get(field.name) for field in fields(kind)})


def _trimmed(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: (value.strip() or None) if isinstance(value, str) else value for name, value in values.items()}
