"""Processes that take turns in an order that the seed decides."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta

from greenlet import getcurrent, greenlet

from dfo_trade_engine.errors import DfoError
from tests.proof.simulation.ports import GATES
from tests.proof.simulation.stage import Stage

_BUSY_GATES = ("search", "fetch", "read", "begin", "commit", "committed")
_GATE_NAMES = (*GATES, "claim", "publish", "published")
_MOST_PORT_CALLS = 200_000


class Killed(BaseException):
    """No handler of the engine's runs, as after `kill -9`."""


class Process:
    def __init__(self, scheduler: Scheduler, name: str, work: Callable[[Process], None]) -> None:
        self.name = name
        self.killed = False
        self.in_transaction = False
        self.lease_block = None
        self.wakes_at = scheduler.stage.clock()
        self.thread = greenlet(lambda: self._run(work))
        self._scheduler = scheduler
        self._stage = scheduler.stage
        self._calls = Counter()
        self._plan = self._draw_plan()

    def gate(self, name: str) -> None:
        stage = self._stage
        stage.port_calls += 1
        assert stage.port_calls < _MOST_PORT_CALLS, f"{self.name} does not end"
        if stage.stormy and not self.killed:
            stage.clock.advance(stage.scenario.latency)
            self._calls[name] += 1
            fate = "crash" if stage.port_calls == stage.scenario.crash_at else self._plan.get((name, self._calls[name]))
            if fate:
                self._suffer(fate, name)
            elif name != "search" and self._scheduler.has_rival_for(self) and stage.chance(0.15):
                self._sleep(timedelta())
        if self.killed:
            raise Killed

    def _draw_plan(self) -> dict[tuple[str, int], str]:
        """Choose by kind of gate, or nearly every fault would fall on a search."""
        random, mishaps = self._stage.random, self._stage.scenario.mishaps
        fates = ["edit"] * random.randrange(2) + [random.choice(mishaps) for _ in range(2 if mishaps else 0)]
        plan = {}
        for fate in fates:
            gate = random.choice(("search", "fetch") if fate == "edit" else _GATE_NAMES)
            plan[gate, 1 + int(random.expovariate(0.15 if gate in _BUSY_GATES else 1))] = fate
        return plan

    def _suffer(self, fate: str, gate: str) -> None:
        if fate == "edit":
            self._scheduler.meanwhile()
            return
        self._stage.note(f"{fate}: {gate}", self.name)
        if fate == "error":
            raise GATES[gate](f"The call failed at '{gate}'.")
        if fate == "pause":
            self._sleep(timedelta(seconds=self._stage.random.choice((61, 61, 400, 1500))))
        else:
            self.killed = True

    def _sleep(self, length: timedelta) -> None:
        self.wakes_at = self._stage.clock() + length
        getcurrent().parent.switch()

    def _run(self, work: Callable[[Process], None]) -> None:
        try:
            work(self)
        except Killed:
            pass
        except DfoError as error:
            self._stage.note(f"runs ended by {type(error).__name__}", f"{self.name}: {error}")


class Scheduler:
    def __init__(self, stage: Stage, meanwhile: Callable[[], None]) -> None:
        self.stage = stage
        self.meanwhile = meanwhile
        """Changes ICE in the middle of a run."""
        self.alive: list[Process] = []
        self._started: list[Process] = []

    def start(self, name: str, work: Callable[[Process], None]) -> None:
        process = Process(self, f"{name} #{len(self._started)}", work)
        self.stage.note(f"runs of {name}", process.name)
        self._started.append(process)
        self.alive.append(process)

    def has_rival_for(self, process: Process) -> bool:
        return len(self.alive) > 1 and any(other is not process for other in self._awake())

    def run(self) -> None:
        """Run until every process has ended or is paused."""
        while awake := self._awake():
            self._resume(self.stage.random.choice(awake))

    def kill(self, process: Process) -> None:
        process.killed = True
        self._resume(process)

    def _awake(self) -> list[Process]:
        return [process for process in self.alive if process.wakes_at <= self.stage.clock()]

    def _resume(self, process: Process) -> None:
        process.thread.switch()
        if process.thread.dead:
            self.alive.remove(process)
