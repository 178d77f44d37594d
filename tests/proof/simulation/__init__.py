"""The real use cases on in-memory ports and a fake clock, under faults that a seed determines."""

from tests.proof.simulation.scenario import Scenario, scenario_for
from tests.proof.simulation.world import Outcome, simulate

__all__ = ["Outcome", "Scenario", "scenario_for", "simulate"]
