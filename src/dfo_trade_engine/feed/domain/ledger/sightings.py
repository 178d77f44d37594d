"""Judges what ICE says of a leg against what it said before."""

from datetime import datetime, timedelta

from attrs import evolve

from dfo_trade_engine.clock import EARLIEST, is_in_future
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.feed.domain.ledger.outcomes import Invalid, Outcome, Valid, hash_of
from dfo_trade_engine.feed.domain.ledger.records import Drastic, Sighting
from dfo_trade_engine.feed.domain.mapping.text import name_key
from dfo_trade_engine.identifiers import EburyLegId, IceLegId


def time_of(outcome: Outcome, now: datetime) -> datetime | None:
    """Return when the leg was last updated, if it says so credibly."""
    moment = outcome.updated_at
    return None if moment is None or is_in_future(moment, now) else moment


def accepted(
    leg_id: IceLegId,
    before: Sighting | None,
    outcome: Outcome,
    waits_for: EburyLegId | None,
    now: datetime,
) -> Sighting:
    if isinstance(outcome, Invalid) and outcome.reference is None:
        return evolve(found(before), follow_up=None, held_for=None) if before else Sighting(leg_id=leg_id)
    return Sighting(
        leg_id=leg_id,
        updated_at=time_of(outcome, now) or (before.updated_at if before else EARLIEST),
        counterparty=outcome.counterparty and name_key(outcome.counterparty),
        book=outcome.book,
        waits_for=waits_for,
    )


def suspected(before: Sighting, outcome: Outcome, now: datetime, patience: timedelta) -> Sighting | None:
    """Distrust a state older than the last one, until it has stood unchanged for a while.

    It is most likely a stale read, but ICE may have been restored or had its clock put back.
    """
    moment = time_of(outcome, now)
    if moment is None or moment >= before.updated_at:
        return None
    state = outcome.content_hash if isinstance(outcome, Valid) else hash_of(encode([moment, outcome.violations]))
    since = before.suspect_since if before.suspect_hash == state else None
    if since is not None and now - since >= patience:
        return None
    return evolve(
        found(before),
        follow_up="released" if before.follow_up == "released" and before.held_for != "deleted" else "recheck",
        held_for=None,
        suspect_hash=state,
        suspect_since=since or now,
    )


def found(before: Sighting) -> Sighting:
    return evolve(before, presence="present", missed_in_sweep=None)


def held(before: Sighting, change: Drastic) -> Sighting:
    return evolve(before, follow_up="held", held_for=change)


def missed(before: Sighting, sweep: int | None) -> Sighting:
    """Note that ICE neither lists nor returns the leg. Only two sweeps running make that a deletion."""
    if before.presence == "overdue":
        if before.follow_up == "released":
            return Sighting(leg_id=before.leg_id, updated_at=before.updated_at, presence="deleted")
        return held(before, "deleted")
    if before.presence == "deleted" or sweep is None:
        return before
    if before.missed_in_sweep == sweep - 1:
        return held(evolve(before, presence="overdue"), "deleted")
    return evolve(before, presence="missed", missed_in_sweep=sweep)
