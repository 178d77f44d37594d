"""Runs a main task and its side tasks, with the same checks, retries, health, metrics and stopping for all."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Event
from typing import Any, cast

from attrs import Factory, evolve, field, frozen
lazy from sqlalchemy import Engine

from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.monitor import Reading, open_monitor
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.runtime.tasks import Backoff, Task, Turn
from dfo_runner.settings import Settings
from dfo_runner.wiring import open_engine
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import DfoError, SettingsError
lazy from dfo_runner.monitoring.readings import stored_readings

logger = logging.getLogger(__name__)


@frozen(kw_only=True)
class Service[R]:
    """Each task has a thread and retries of its own, so an outage that stops one leaves the others at work."""

    name: str
    main: Task
    result: Callable[[], R]
    """What `run` returns."""
    tasks: Sequence[Task] = ()
    checks: Sequence[Callable[[], object]] = ()
    """Run before each turn of the main task, and again when a side task fails. While one raises, no task works."""
    finish: Callable[[Event], object] = lambda stop: None
    """With `once`, does what the side tasks have left when the main task has had its turn."""
    overlaps_once: bool = True
    """Whether the side tasks run with `once` too. If not, `finish` does all of their work."""
    gauges: Mapping[str, Callable[[], Iterable[Reading]]] = frozendict()
    """By the name that `dfo_source_up` gives them."""
    settings: Settings = Factory(lambda: Settings({}))
    monitored: bool = False
    """Whether to serve the endpoints, with the database's metrics and the gauges, while it runs until stopped."""
    engine: Engine | None = None
    patience_seconds: float = 0
    """How long a turn may rightly wait in silence, on top of DFO_MONITOR_STALL_SECONDS."""
    health: Health = field(init=False, default=Factory(lambda self: self._new_health(), takes_self=True))

    def run(
        self, *, once: bool = False, stop: Event | None = None, after_batch: Callable[[], object] = lambda: None
    ) -> R:
        """Work until `stop` is set, waiting out every `DfoError` but a `SettingsError`. Any other error sets `stop`.

        With `once`, do what there is to do now, or raise at the first failure. `after_batch` is for timed work: it is
        called after each piece of the main task's, which for a consumer is several times a second even when idle.
        """
        stop = stop or Event()
        if once:
            _Run(self, self.tasks if self.overlaps_once else (), once, stop, after_batch).to_the_end()
            self.finish(stop)
            return self.result()
        try:
            with self._serving() if self.monitored else nullcontext():
                _Run(self, self.tasks, once, stop, after_batch).to_the_end()
        except BaseException as error:
            self.health.ended(error)
            stop.set()
            raise
        return self.result()

    def giving[S](self, result: Callable[[], S]) -> Service[S]:
        """Return the same service with another result."""
        return cast(Service[S], evolve(self, result=cast(Any, result)))

    def run_unattended(self, stop: Event) -> None:
        """Like `run`, for a thread that nobody waits for: the error that ends it is logged too."""
        try:
            self.run(stop=stop)
        except Exception as error:
            cause = error if isinstance(error, DfoError) else type(error).__name__
            logger.critical("%s has ended. %s", self.name, cause, extra={"error": type(error).__name__})
            raise

    @contextmanager
    def in_background(self, stop: Event) -> Iterator[Health]:
        """Run through the block, on another thread. An error that ends it sets `stop`, and is raised afterwards."""
        with ThreadPoolExecutor(1, f"dfo-{self.name}") as thread:
            running = thread.submit(self.run_unattended, stop)
            try:
                yield self.health
            finally:
                stop.set()
        running.result()

    def _new_health(self) -> Health:
        return Health(self.settings.value(MonitorSettings, "stall_seconds") + self.patience_seconds)

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with (
            open_engine(self.settings, self.engine) as engine,
            open_monitor(self.settings, self.name, health=self.health) as monitor,
        ):
            for name, source in {"database": stored_readings(self.settings, engine), **self.gauges}.items():
                monitor.add(name, source)
            yield


class _Run:
    """One call of `Service.run`. The main task has the caller's thread."""

    def __init__(
        self, service: Service[object], sides: Sequence[Task], once: bool, stop: Event, after: Callable[[], object]
    ) -> None:
        self._service, self._sides, self._once, self._stop, self._after_batch = service, sides, once, stop, after
        self._ended = Event()
        self._checks_hold = self._wants_checks = False

    def to_the_end(self) -> None:
        health = self._service.health
        with ThreadPoolExecutor(len(self._sides) or 1, "dfo-task") as threads:
            running = [threads.submit(self._side, task, health.side(at)) for at, task in enumerate(self._sides)]
            try:
                self._main(self._service.main, health)
            finally:
                self._ended.set()
                for task in self._sides:
                    task.wake.set()
        for each in running:
            each.result()

    def _main(self, task: Task, health: Health) -> None:
        def piece_done() -> None:
            self._after_batch()
            health.succeeded()
            for side in self._sides:
                if side.wake_when():
                    side.wake.set()

        def work() -> object:
            self._check()
            return task.turn(Turn(once=self._once, should_stop=gives_way, beat=health.beat, piece_done=piece_done))

        def gives_way() -> bool:
            return self._is_over() or self._wants_checks

        if self._once:
            work()
            return
        backoff = Backoff(task.longest_pause_seconds)
        while not self._is_over():
            self._stop.wait(self._attempt(task, work, health, backoff)[0])

    def _side(self, task: Task, health: Health) -> None:
        turn = Turn(once=self._once, should_stop=self._is_over, beat=health.beat, piece_done=health.succeeded)
        backoff, pause, has_failed = Backoff(task.longest_pause_seconds), task.interval_seconds, False
        task.wake.clear()
        try:
            while not self._is_over():
                # Being woken must not hurry a retry.
                (self._ended if has_failed else task.wake).wait(pause)
                task.wake.clear()
                if not self._checks_hold:
                    task.let_go()
                    pause, has_failed = task.interval_seconds, False
                elif not self._is_over():
                    pause, has_failed = self._attempt(task, lambda: task.turn(turn), health, backoff)
        except BaseException:
            (self._ended if self._once else self._stop).set()
            raise

    def _attempt(self, task: Task, work: Callable[[], object], health: Health, backoff: Backoff) -> tuple[float, bool]:
        """Take one turn. Return how long to wait for the next, and whether this one failed."""
        started = time.monotonic()
        try:
            with health.turn():
                has_more = work()
        except DfoError as error:
            if not isinstance(error, LeaseHeldError):
                if self._once or isinstance(error, SettingsError):
                    raise
                self._wants_checks = True
            return backoff.after(error, is_stopping=self._is_over()), True
        backoff.reset()
        return 0 if has_more else max(started + task.interval_seconds - time.monotonic(), 0), False

    def _check(self) -> None:
        self._wants_checks = False
        try:
            for check in self._service.checks:
                check()
        except BaseException:
            self._checks_hold = False
            self._service.main.let_go()
            raise
        self._checks_hold = True

    def _is_over(self) -> bool:
        return self._stop.is_set() or self._ended.is_set()
