"""Lets drastic changes through while they are few, and otherwise waits for an operator."""

from collections.abc import Mapping

from dfo_trade_engine.feed.domain.ledger.records import Drastic
from dfo_trade_engine.feed.sync.turn import Run
from dfo_trade_engine.operations.alerts import Alert

LEG_BRAKE = "leg-brake"

_VERBS: Mapping[Drastic, str] = {
    "deleted": "deleted",
    "replaced": "given another id",
    "failed": "failed",
    "unreadable": "failed as unreadable",
    "moved": "moved to another client",
}


def apply_brake(run: Run, *, all_weighed: bool) -> bool:
    """Release the held legs if they are few and no more are to come. Return whether any were released."""
    with run.transaction() as state:
        held = state.sightings.held()
        count = sum(held.values())
        if run.feed.settings.brake.exceeded_by(count, state.ledger.count_active):
            state.alerts.open(Alert(kind=LEG_BRAKE, subject="legs", message=describe(held), since=run.feed.clock()))
            return False
        # Judging part of a sweep or a repair would let a mass change through in instalments.
        if count and not (all_weighed and state.bookmarks.progress().sweep is None):
            return False
        state.alerts.close(LEG_BRAKE, "legs")
        if count:
            state.sightings.mark("released", was=["held"])
        return count > 0


def describe(held: Mapping[Drastic, int]) -> str:
    changes = ", ".join(f"{held[change]} {verb}" for change, verb in _VERBS.items() if held.get(change))
    return (
        f"A change to {sum(held.values())} legs is held back: {changes}. Other updates still flow. "
        "See it with `dfo reconcile --dry-run`, then put its cause right or run `dfo confirm`."
    )
