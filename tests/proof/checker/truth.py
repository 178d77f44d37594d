"""Judges each event against the states that its leg really had."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from tests.proof.checker.offences import Kind, Offence
from tests.proof.checker.past import Past, content_of
from tests.proof.checker.sequences import Landed


def untrue_updates(past: Past, events: Sequence[Landed]) -> Iterator[Offence]:
    """Judge the events of one id."""
    newest: dict[int, int] = {}
    for event, landed in events:
        name, leg_id = _name(event), event["ice"]["tradeLegId"]
        places = past.places_of(event)
        if not places:
            yield Offence(Kind.WRONG_CONTENT, f"{name} matches no state that leg {leg_id} ever had.")
            continue
        if all(past.is_plainly_older(leg_id, place, newest.get(leg_id, 0)) for place in places):
            yield Offence(Kind.OUT_OF_ORDER, f"{name} goes back to an older state of leg {leg_id}.")
        newest[leg_id] = places[0]
        if event["status"] == "deleted" and not _was_deleted(past, leg_id, places[0], landed):
            yield Offence(Kind.FALSE_DELETION, f"{name} deletes leg {leg_id}, which ICE had not.")
        if event["status"] == "replaced" and not _was_recoded(past, event, places[0]):
            yield Offence(Kind.FALSE_DELETION, f"{name} is replaced by an id that leg {leg_id} did not go on to have.")
        if _time(event) < _time(event["ice"]):
            yield Offence(Kind.WRONG_CONTENT, f"{name} is dated before ICE's own time.")
    for before, after in pairwise(events):
        yield from _bad_step(before.event, after.event)


def untrue_failures(past: Past, events: Sequence[Landed]) -> Iterator[Offence]:
    """Judge the failure events of one leg."""
    for event, landed in events:
        leg_id = event["tradeLegId"]
        name = f"The failure of leg {leg_id}, version {event['version']},"
        if leg_id not in past.states or not event["violations"]:
            yield Offence(Kind.WRONG_CONTENT, f"{name} is of no leg or has no violations.")
        elif event.get("resolution") == "deleted" and not _was_deleted(past, leg_id, 0, landed):
            yield Offence(Kind.FALSE_DELETION, f"{name} is resolved by a deletion that had not happened.")
    for (before, _), (after, _) in pairwise(events):
        if after["version"] == before["version"] + 1 and _news(before) == _news(after):
            yield Offence(Kind.DUPLICATE, f"Failure {after['idempotencyKey']} says nothing new.")


def _bad_step(before: dict, after: dict) -> Iterator[Offence]:
    name = _name(after)
    if _time(after) <= _time(before):
        yield Offence(Kind.WRONG_CONTENT, f"{name} does not move lastUpdateTime forward.")
    if after["version"] != before["version"] + 1:
        return
    same = content_of(before) == content_of(after)
    if same and before["status"] == after["status"]:
        yield Offence(Kind.DUPLICATE, f"{name} says nothing new.")
    elif after["status"] != "active" and not (same and before["status"] == "active"):
        yield Offence(Kind.WRONG_CONTENT, f"{name} does not carry the last known state.")
    elif before["status"] == "active" and before["ice"]["tradeLegId"] != after["ice"]["tradeLegId"]:
        yield Offence(Kind.WRONG_CONTENT, f"{name} takes the id from a leg that still holds it.")


def _was_deleted(past: Past, leg_id: int, place: int, by: datetime | None) -> bool:
    return any(state.leg is None and (by is None or state.since <= by) for state in past.states[leg_id][place:])


def _was_recoded(past: Past, event: dict, place: int) -> bool:
    leg_id, successor = event["ice"]["tradeLegId"], event.get("replacedBy")
    return successor not in (None, event["id"]) and any(
        past.claim(leg_id, other) == successor and not past.is_plainly_older(leg_id, other, place)
        for other in range(len(past.states[leg_id]))
    )


def _news(failure: dict) -> dict:
    return {key: value for key, value in failure.items() if key not in ("version", "idempotencyKey", "changedAt")}


def _name(event: dict) -> str:
    return f"{event['id']} version {event['version']}"


def _time(holder: dict) -> datetime:
    return datetime.fromisoformat(holder["lastUpdateTime"])
