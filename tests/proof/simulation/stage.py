"""What every part of one simulated history shares."""

from collections import Counter
from random import Random
from zoneinfo import ZoneInfo

from dfo_trade_engine.testing import FakeClock
from tests.proof.simulation.scenario import Scenario


class Stage:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.random = Random(f"history {scenario.seed}")
        self.clock = FakeClock(scenario.start)
        self.zone = ZoneInfo(scenario.zone)
        self.stormy = True
        """False once the faults have stopped."""
        self.port_calls = 0
        self.tally = Counter()
        self.trace = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def note(self, what: str, detail: object = "") -> None:
        """Count something that happened, and keep it for a replay to print."""
        self.tally[what] += 1
        self.trace.append((self.clock(), what, detail))
