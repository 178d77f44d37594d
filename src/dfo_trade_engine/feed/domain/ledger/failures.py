"""Gives support one event for each change in a leg's failure, and none for a poll that finds it the same."""

from datetime import datetime

from attrs import evolve

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, LegReference, Resolution
from dfo_trade_engine.feed.domain.ledger.outcomes import Invalid
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.identifiers import IceLegId


def is_open(failure: IceTradeFailure | None) -> bool:
    return failure is not None and failure.status == "open"


def opened(
    leg_id: IceLegId, rejection: Invalid, published: LedgerEntry | None, last: IceTradeFailure | None, now: datetime
) -> IceTradeFailure | None:
    """Return the event that reports the rejection, or None if the last one already does."""
    version = last.version + 1 if last else 1
    failure = IceTradeFailure(
        trade_leg_id=leg_id,
        version=version,
        idempotency_key=f"{leg_id}:{version}",
        status="open",
        resolution=None,
        violations=rejection.violations,
        first_seen=last.first_seen if last and is_open(last) else now,
        changed_at=now,
        id=published.id if published else rejection.id,
        last_published_version=published.version if published else None,
        leg=rejection.reference or (last.leg if last else LegReference()),
    )
    return None if last and _news(failure) == _news(last) else failure


def resolved(last: IceTradeFailure | None, resolution: Resolution, now: datetime) -> IceTradeFailure | None:
    """Return the event that closes the failure, or None if there is none open."""
    if last is None or not is_open(last):
        return None
    version = last.version + 1
    return evolve(
        last,
        version=version,
        idempotency_key=f"{last.trade_leg_id}:{version}",
        status="resolved",
        resolution=resolution,
        changed_at=now,
    )


def _news(failure: IceTradeFailure) -> object:
    return failure.status, failure.violations, failure.id, failure.last_published_version, failure.leg
