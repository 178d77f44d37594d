import os
import subprocess
import sys
from collections import Counter

from attrs import evolve

from tests.proof.simulation import scenario_for, simulate
from tests.proof.simulation.ports import GATES

QUICK_SEEDS = range(250)


def assert_kept(outcome):
    assert not outcome.verdict.offences, str(outcome)


def test_the_guarantees_hold_under_every_kind_of_fault():
    happened = Counter()
    for seed in QUICK_SEEDS:
        outcome = simulate(scenario_for(seed))
        assert_kept(outcome)
        happened += outcome.tally + outcome.verdict.seen

    expected = {
        *(f"{fate}: {gate}" for fate in ("crash", "error", "pause") for gate in GATES),
        *(f"disaster: {what}" for what in ("database lost", "database rolled back", "topics lost")),
        *(f"runs of {job}" for job in ("reconcile", "backfill", "confirm", "restore", "republish")),
        *(f"ice: {what}" for what in ("capped replies", "stale reads", "omitted legs", "empty or half listings")),
        *("deleted events", "replaced events", "resolved failures", "identical repeats"),
    }
    assert sorted(expected - happened.keys()) == []


def test_a_crash_at_any_one_port_call_breaks_nothing():
    scenario = evolve(
        scenario_for(3),
        legs=4,
        rounds=3,
        needs="sweeps",
        trusted_below=100,
        cap=None,
        slice_size=2000,
        mishaps=(),
        disaster=None,
        flakiness=0,
    )
    crashed_at = set()
    for call in range(1, simulate(scenario).tally["port calls"]):
        outcome = simulate(evolve(scenario, crash_at=call))
        assert not outcome.verdict.offences, f"With a crash at port call {call}: {outcome.verdict}"
        crashed_at.update(what for what in outcome.tally if what.startswith("crash"))

    assert crashed_at == {f"crash: {gate}" for gate in GATES}


def test_a_seed_replays_alike_in_another_process(pytestconfig):
    seed = next(seed for seed in QUICK_SEEDS if scenario_for(seed).disaster)
    command = [sys.executable, "-m", "tests.proof.simulation", "--replay", str(seed)]

    first, second = (
        subprocess.check_output(command, cwd=pytestconfig.rootpath, env=os.environ | {"PYTHONHASHSEED": hashing})
        for hashing in "12"
    )

    assert first == second
    assert b"messages landed" in first
