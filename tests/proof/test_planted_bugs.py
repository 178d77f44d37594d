import pytest

from tests.proof.planted import BUGS
from tests.proof.simulation import scenario_for, simulate

SEEDS = range(3000)


@pytest.mark.parametrize("name", BUGS)
def test_the_checker_catches_a_planted_bug(name, monkeypatch):
    plant, kind, is_promising = BUGS[name]
    scenarios = filter(is_promising, map(scenario_for, SEEDS))

    with monkeypatch.context() as patch:
        plant(patch)
        caught = next((each for each in scenarios if simulate(each).verdict.counts[kind]), None)

    assert caught is not None
    unplanted = simulate(caught)
    assert not unplanted.verdict.offences, str(unplanted)
