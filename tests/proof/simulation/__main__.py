"""Runs many seeds on every core and prints the totals, or replays one seed step by step."""

import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import click

from tests.proof.checker import Kind
from tests.proof.simulation import scenario_for, simulate
from tests.proof.simulation.trial import try_seed

_FAILURES_SHOWN = 10


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(min=1), default=1000, show_default=True, help="How many seeds to run.")
@click.option("--first", default=0, show_default=True, help="The first seed.")
@click.option("--replay", type=int, help="Print everything that happens under this seed.")
def main(seeds: int, first: int, replay: int | None) -> None:
    passed = _soak(range(first, first + seeds)) if replay is None else _replay(replay)
    sys.exit(0 if passed else 1)


def _replay(seed: int) -> bool:
    outcome = simulate(scenario_for(seed))
    print(outcome.scenario)
    for at, what, detail in outcome.trace:
        print(f"{at:%m-%d %H:%M:%S}Z {what}  {detail.decode() if isinstance(detail, bytes) else detail}")
    print(outcome.verdict)
    return not outcome.verdict.offences


def _soak(seeds: range) -> bool:
    began, totals, failed = time.monotonic(), Counter(), []
    with ProcessPoolExecutor() as pool:
        for seed, (tally, failure) in zip(seeds, pool.map(try_seed, seeds, chunksize=20), strict=True):
            totals.update(tally)
            if failure:
                failed.append(seed)
                if len(failed) <= _FAILURES_SHOWN:
                    print(f"Seed {seed} failed.\n{failure}\n", flush=True)
    for what in sorted(totals.keys() - set(Kind)):
        print(f"{totals[what]:>12,}  {what}")
    print(f"\n{len(seeds):,} seeds in {time.monotonic() - began:.0f} s, of which {len(failed)} failed", *failed[:50])
    print(", ".join(f"{totals[kind]} {kind}" for kind in Kind))
    return not failed


if __name__ == "__main__":
    main()
