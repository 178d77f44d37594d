"""Puts the checks together."""

from collections import Counter
from collections.abc import Sequence

from attrs import frozen

from tests.proof.checker.ending import missed
from tests.proof.checker.history import History
from tests.proof.checker.offences import Kind, Offence
from tests.proof.checker.past import Past
from tests.proof.checker.sequences import Topic
from tests.proof.checker.truth import untrue_failures, untrue_updates


@frozen(kw_only=True)
class Verdict:
    offences: Sequence[Offence]
    """Empty if the history keeps every guarantee."""
    seen: Counter[str]
    """The events judged, by status, and the identical repeats, which a fault permits."""

    @property
    def counts(self) -> dict[Kind, int]:
        return {kind: sum(offence.kind == kind for offence in self.offences) for kind in Kind}

    def __str__(self) -> str:
        return "\n".join(f"{kind}: {detail}" for kind, detail in self.offences) or "Every guarantee is kept."


def judge(history: History) -> Verdict:
    past, updates, failures = Past(history), Topic(history, "updates"), Topic(history, "failures")
    offences = updates.offences + failures.offences
    seen = Counter({"identical repeats": updates.repeats + failures.repeats})
    for topic, untrue, noun in ((updates, untrue_updates, "events"), (failures, untrue_failures, "failures")):
        for events in topic.events.values():
            offences += untrue(past, events)
            seen.update(f"{event['status']} {noun}" for event, _ in events)
    offences += missed(past, updates.last, failures.last, history.unreadable)
    return Verdict(offences=offences, seen=seen)
