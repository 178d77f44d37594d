"""What a worker process does with one seed. It is apart from `__main__`, which a worker cannot import."""

import traceback
from collections import Counter

from tests.proof.simulation.scenario import scenario_for
from tests.proof.simulation.world import simulate


def try_seed(seed: int) -> tuple[Counter, str | None]:
    """Return what happened, and what went wrong if anything did."""
    scenario = scenario_for(seed)
    try:
        outcome = simulate(scenario)
    except Exception:  # noqa: BLE001
        return Counter(), traceback.format_exc(limit=-3)
    verdict = outcome.verdict
    tally = outcome.tally + Counter({f"judged: {what}": count for what, count in verdict.seen.items()})
    tally.update(verdict.counts)
    tally.update({f"seeds settled by {scenario.needs}": 1, "seeds with no delivery fault": int(scenario.fault_free)})
    return tally, str(outcome) if verdict.offences else None
