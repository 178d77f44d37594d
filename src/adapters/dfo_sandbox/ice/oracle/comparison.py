"""Comparing what was published with what should have been."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dfo_sandbox.ice.legs import decode
from dfo_sandbox.ice.oracle.expectation import Claim, Expectation, canonical
from dfo_sandbox.ice.oracle.topics import Update, last_updates, open_failures

_CONTENT_KEYS = ("id", "creationTime", "ebury", "ice")
_ABSENT = object()


def differences(expected: Expectation, updates: Iterable[bytes], failures: Iterable[bytes]) -> list[str]:
    """Return one sentence for each thing wrong with the two topics' values, read in order from the start."""
    found: list[str] = []
    last = last_updates(updates, found)
    failing = open_failures(failures, found)
    should_fail = {leg_id: leg.reason for leg_id, leg in expected.invalid.items()}
    for ebury_id in sorted(expected.claims.keys() | last.keys()):
        claims = expected.claims.get(ebury_id, ())
        event, value = last.get(ebury_id, (None, b""))
        holder = _rightful_holder(expected, ebury_id, event)
        found.extend(_state_differences(ebury_id, holder, claims, event, value))
        for claim in claims:
            if claim.leg_id != holder:
                should_fail[claim.leg_id] = f"leg {holder} holds its id {ebury_id}"
    for leg_id in sorted(should_fail.keys() - failing):
        found.append(f"Leg {leg_id} should be an open failure, because {should_fail[leg_id]}.")
    for leg_id in sorted(failing - should_fail.keys()):
        found.append(f"Leg {leg_id} is still an open failure, though it is valid or deleted.")
    return found


def _rightful_holder(expected: Expectation, ebury_id: str, event: Update | None) -> int | None:
    """The published holder keeps an id until it is deleted or claims another, even while it is invalid."""
    claimants = [claim.leg_id for claim in expected.claims.get(ebury_id, ())]
    if event and event.status == "active":
        published = event.ice.trade_leg_id
        invalid = expected.invalid.get(published)
        if published in claimants or (invalid and invalid.claimed_id in (None, ebury_id)):
            return published
    return claimants[0] if claimants else None


def _state_differences(
    ebury_id: str, holder: int | None, claims: Sequence[Claim], event: Update | None, value: bytes
) -> Iterator[str]:
    if holder is None:
        if event and event.status == "active":
            yield f"{ebury_id} is still active, though leg {event.ice.trade_leg_id} is gone or has another id."
    elif event is None:
        yield f"{ebury_id} (leg {holder}) was never published."
    elif event.status != "active":
        yield f"{ebury_id} is {event.status}, though leg {holder} is live and valid."
    elif claim := next((claim for claim in claims if claim.leg_id == holder), None):
        yield from _content_differences(ebury_id, claim, decode(value))


def _content_differences(ebury_id: str, claim: Claim, event: dict[str, Any]) -> Iterator[str]:
    published = {key: event[key] for key in _CONTENT_KEYS if key in event}
    if canonical(published) == claim.encoded:
        return
    content = claim.content
    # Which reading of the repeated autumn hour is right depends on a past that the book has forgotten.
    if claim.later_reading and claim.later_reading == published["ice"].get("lastUpdateTime"):
        content["ice"]["lastUpdateTime"] = claim.later_reading
    if wrong := "; ".join(_wrong_values("", content, published)):
        yield f"{ebury_id} has the wrong state: {wrong}."


def _wrong_values(path: str, expected: object, published: object) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(published, dict):
        for key in sorted(expected.keys() | published.keys()):
            yield from _wrong_values(f"{path}.{key}", expected.get(key, _ABSENT), published.get(key, _ABSENT))
    elif (right := _shown(expected)) != (wrong := _shown(published)):
        yield f"{path[1:]} is {wrong[:80]} and should be {right[:80]}"


def _shown(value: object) -> str:
    return "absent" if value is _ABSENT else canonical(value).decode()
