"""One history: the desk works and faults strike, then the faults stop, the feed settles and the checker judges."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from attrs import frozen

from dfo_trade_engine import MappingSettings
from dfo_trade_engine.delivery.errors import OutOfStepError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.backfill import backfill
from dfo_trade_engine.feed.confirming import awaiting_confirmation, confirm
from dfo_trade_engine.feed.domain.ledger.brake import BrakeLimits
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.republishing import republish
from dfo_trade_engine.feed.restoring import restore
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.feed.sweeping import reconcile
from dfo_trade_engine.testing import InMemoryPollState
from dfo_trade_engine.testing.publisher import InMemoryBroker
from tests.proof.checker import History, Record, Verdict, judge
from tests.proof.simulation.desk import Desk
from tests.proof.simulation.ice import MisbehavingIce
from tests.proof.simulation.ports import GatedIce, GatedPublisher, GatedRepo
from tests.proof.simulation.processes import Scheduler
from tests.proof.simulation.scenario import OVERLAP, Scenario
from tests.proof.simulation.stage import Stage

_UPDATES, _FAILURES = Topics().ice_trade_updates, Topics().ice_trade_failures
_NEVER = timedelta(days=3650)
_HOUR = timedelta(hours=1)
_SETTLING = {
    "windows": (_HOUR, OVERLAP),
    "sweeps": (_HOUR, _HOUR * 3, _HOUR * 3),
    "reconciliation": (_HOUR, _HOUR * 30, _HOUR * 3),
}
"""The waits before each of the polls that follow the faults."""


@frozen(kw_only=True)
class Outcome:
    scenario: Scenario
    history: History
    verdict: Verdict
    tally: Counter[str]
    trace: Sequence[tuple]

    def __str__(self) -> str:
        return f"{self.verdict}\n{replay_hint(self.scenario.seed)}"


def replay_hint(seed: int) -> str:
    return f"Replay seed {seed} with: python -m tests.proof.simulation --replay {seed}"


def simulate(scenario: Scenario) -> Outcome:
    world = World(scenario)
    try:
        world.storm()
        world.settle()
    except Exception as error:
        error.add_note(replay_hint(scenario.seed))
        raise
    history, stage = world.history(), world.stage
    tally = stage.tally + Counter({"port calls": stage.port_calls})
    return Outcome(scenario=scenario, history=history, verdict=judge(history), tally=tally, trace=stage.trace)


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.stage = stage = Stage(scenario)
        self._scenario = scenario
        self._desk = Desk(stage)
        self._ice = MisbehavingIce(stage, self._desk)
        self._repo = InMemoryPollState(stage.clock)
        self._broker = InMemoryBroker()
        self._scheduler = Scheduler(stage, self._desk.act)
        self._settings = _settings(stage)
        self._landed: dict[str, list[Record]] = {_UPDATES: [], _FAILURES: []}
        self._wiped: dict[str, list[Record]] = {_UPDATES: [], _FAILURES: []}
        self._backups = [self._repo.backup()]
        self._struck = False
        self._remedy: Callable[[Feed], object] | None = None

    def storm(self) -> None:
        stage, random = self.stage, self.stage.random
        disaster_round = random.randrange(2, self._scenario.rounds) if self._scenario.disaster else None
        for round_ in range(self._scenario.rounds):
            stage.clock.advance(seconds=random.choice((0, 1, 70, 300, 300, 600, 1000)))
            for _ in range(random.randrange(3)):
                stage.clock.advance(seconds=random.choice((0, 1, 100)))
                self._desk.act()
            if round_ == disaster_round:
                self._strike()
            self._run("poll", poll)
            self._backups.append(self._repo.backup())
            if stage.chance(0.4):
                self._operate()
            if self._scenario.needs == "reconciliation" and stage.chance(0.1):
                self._run(*random.choice((("reconcile", reconcile), ("backfill", _backfill))))

    def settle(self) -> None:
        self.stage.stormy = False
        self.stage.note("calms")
        self.stage.clock.advance(_HOUR)
        self._scheduler.run()
        for wait in _SETTLING[self._scenario.needs]:
            self.stage.clock.advance(wait)
            self._run("poll", poll)
            if self._remedy:
                self._operate()
                self._run("poll", poll)
            # A confirmed directory can bring a change to legs that needs confirming in its turn.
            self._operate()
            self._operate()

    def history(self) -> History:
        return History(
            zone=self._scenario.zone,
            states=self._desk.states,
            directories=self._desk.directories,
            updates=self._landed[_UPDATES],
            failures=self._landed[_FAILURES],
            wiped_updates=self._wiped[_UPDATES],
            wiped_failures=self._wiped[_FAILURES],
            ended=self.stage.clock(),
            fault_free=self._scenario.fault_free,
            unreadable=self._ice.unreadable,
        )

    def _strike(self) -> None:
        disaster = self._scenario.disaster
        self.stage.note(f"disaster: {disaster}")
        self._struck = True
        if disaster == "topics lost":
            for topic in self.stage.random.choice(([_UPDATES], [_FAILURES], [_UPDATES, _FAILURES])):
                self._broker.topics.pop(topic, None)
                self._wiped[topic], self._landed[topic] = self._landed[topic], []
            # A run under way can write to the new topic and so mask the loss. The runbook does not wait to be told.
            self._remedy = republish if self._scheduler.alive else None
            return
        for process in [each for each in self._scheduler.alive if each.in_transaction]:
            self._scheduler.kill(process)
        self._repo.restore({} if disaster == "database lost" else self.stage.random.choice(self._backups))

    def _operate(self) -> None:
        """Do as the last error said, or else confirm whatever the brake holds."""
        if remedy := self._remedy:
            self._run(remedy.__name__, remedy)
            return
        with self._repo.reading() as state:
            is_braked = any(alert.kind.endswith("brake") for alert in state.alerts.all())
        if is_braked:
            self._run("confirm", lambda feed: confirm(feed, awaiting_confirmation(feed)))

    def _run(self, name: str, use_case: Callable[[Feed], object]) -> None:
        def work(process) -> None:
            self._ice.misbehave_towards(process)
            try:
                use_case(self._feed_of(process))
            except OutOfStepError as error:
                if not self._struck:
                    raise AssertionError("The operator is sent to recover from a disaster that never was.") from error
                self._remedy = restore if "dfo restore" in str(error) else republish
                raise
            if use_case is self._remedy:
                self._remedy = None

        self._scheduler.start(name, work)
        self._scheduler.run()

    def _feed_of(self, process) -> Feed:
        clock, ice = self.stage.clock, GatedIce(self._ice, process)
        skew = self.stage.random.choice(self._scenario.skews) if self.stage.stormy else timedelta()
        return Feed(
            ice=ice,
            directory=ice,
            repo=GatedRepo(self._repo, process),
            publisher=GatedPublisher(self._broker, process, self._land),
            clock=lambda: clock() + skew,
            settings=self._settings,
        )

    def _land(self, messages) -> None:
        for topic, key, value in messages:
            self._landed[topic].append(Record(key, value, self.stage.clock()))
            self.stage.note("messages landed", value)


def _backfill(feed: Feed) -> None:
    backfill(feed, feed.clock() - _HOUR * 40, feed.clock())


def _settings(stage: Stage) -> FeedSettings:
    scenario = stage.scenario
    return FeedSettings(
        mapping=MappingSettings(timezone=stage.zone),
        start=scenario.start - timedelta(days=4),
        overlap=OVERLAP,
        sweep_interval=_NEVER if scenario.needs == "windows" else timedelta(minutes=10),
        reconcile_interval=timedelta(days=1) if scenario.needs == "reconciliation" else _NEVER,
        brake=BrakeLimits(legs=scenario.brake),
        slice_size=scenario.slice_size,
        batch_size=scenario.batch_size,
        trusted_below=scenario.trusted_below,
    )
