import pytest

from tests.proof.planted import BUGS
from tests.proof.simulation import scenario_for, simulate

SEEDS = range(1000)


@pytest.mark.parametrize("name", BUGS)
def test_the_checker_catches_a_planted_bug(name, monkeypatch):
    plant, kind = BUGS[name]

    with monkeypatch.context() as patch:
        plant(patch)
        caught = next((seed for seed in SEEDS if simulate(scenario_for(seed)).verdict.counts[kind]), None)

    assert caught is not None
    unplanted = simulate(scenario_for(caught))
    assert not unplanted.verdict.offences, str(unplanted)
