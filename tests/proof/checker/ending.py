"""Judges where the topics end up: nothing may be missed once the faults have stopped."""

from collections.abc import Collection, Iterator, Mapping

from tests.proof.checker.offences import Kind, Offence
from tests.proof.checker.past import Past


def missed(
    past: Past, updates: Mapping[str, dict], failures: Mapping[str, dict], unreadable: Collection[int]
) -> Iterator[Offence]:
    """Compare each key's last event with ICE's last states."""
    claims = {
        leg_id: None if leg_id in unreadable else past.claim(leg_id, -1)
        for leg_id, states in past.states.items()
        if states and states[-1].leg is not None
    }
    valid = {leg_id for leg_id in claims if leg_id not in unreadable and past.ends_valid(leg_id)}
    holders = {id_: event["ice"]["tradeLegId"] for id_, event in updates.items() if event["status"] == "active"}
    for id_, leg_id in holders.items():
        if leg_id not in claims or claims[leg_id] not in (None, id_):
            yield Offence(Kind.LOST, f"{id_} is still active, though leg {leg_id} is gone or has another id.")
        elif leg_id in valid and not past.is_latest(updates[id_]):
            yield Offence(Kind.LOST, f"{id_} does not end on the latest state of leg {leg_id}.")
    for leg_id in sorted(valid):
        if claims[leg_id] not in holders:
            yield Offence(Kind.LOST, f"{claims[leg_id]} is not active, though leg {leg_id} is live and valid.")
    should_fail = {leg_id for leg_id in claims if leg_id not in valid or holders.get(claims[leg_id], leg_id) != leg_id}
    failing = {event["tradeLegId"] for event in failures.values() if event["status"] == "open"}
    for leg_id in sorted(should_fail - failing):
        yield Offence(Kind.LOST, f"Leg {leg_id} is invalid or in conflict, and is not an open failure.")
    for leg_id in sorted(failing - should_fail):
        yield Offence(Kind.LOST, f"Leg {leg_id} is still an open failure, though it is valid or deleted.")
