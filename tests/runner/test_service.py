"""What every long-lived command gets from `Service`, whatever its work."""

import threading
from itertools import count

import pytest

from dfo_runner import Service, Settings, Task
from dfo_runner.runtime import tasks
from dfo_trade_engine.delivery.errors import DeliveryError, LeaseHeldError
from dfo_trade_engine.errors import SettingsError, StorageError
from tests.waiting import eventually

LONG = 3_600


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(tasks, "_FIRST_RETRY_SECONDS", 0.001)


@pytest.fixture
def stop():
    return threading.Event()


class Work:
    """Counts its turns, and raises its `error` while it has one."""

    def __init__(self, error=None):
        self.error, self.turns = error, 0

    def __call__(self, *_):
        self.turns += 1
        if error := self.error:
            raise error("It failed.")

    def task(self, interval_seconds=0.001, **more):
        return Task(turn=self, interval_seconds=interval_seconds, longest_pause_seconds=0.01, **more)

    def goes_on(self):
        wanted = self.turns + 3
        return eventually(lambda: self.turns >= wanted)


def following(turn):
    """A main task that, like a consumer's, returns only when it is told to."""
    while not turn.should_stop():
        turn.piece_done()
        threading.Event().wait(0.001)


FOLLOWING = Task(turn=following, interval_seconds=0, longest_pause_seconds=0.01)


def service(main, *sides, **more):
    return Service(name="test", main=main, tasks=sides, result=lambda: "the result", **more)


def test_no_task_works_until_the_checks_pass_and_they_are_waited_for(stop):
    check, main, side = Work(StorageError), Work(), Work()
    with service(main.task(), side.task(), checks=[check]).in_background(stop) as health:
        check.goes_on()
        assert (main.turns, side.turns) == (0, 0)
        assert (health.why_not_alive(), health.why_not_ready()) == (None, "failing with StorageError")
        check.error = None
        assert main.goes_on() and side.goes_on() and health.why_not_ready() is None


@pytest.mark.parametrize("failing", [0, 1], ids=["main", "side"])
def test_a_failing_task_shows_in_health_and_leaves_the_other_at_work(stop, failing):
    works = [Work(), Work()]
    works[failing].error = DeliveryError
    with service(*(work.task() for work in works)).in_background(stop) as health:
        assert works[failing].goes_on() and works[1 - failing].goes_on()
        assert health.why_not_ready() == "failing with DeliveryError" and health.errors["DeliveryError"] >= 2
        works[failing].error = None
        eventually(lambda: health.why_not_ready() is None)


def test_a_side_tasks_failure_has_the_checks_run_again_and_if_they_fail_all_work_stops(stop):
    check, side, other = Work(), Work(), Work()
    with service(FOLLOWING, side.task(), other.task(), checks=[check]).in_background(stop):
        side.goes_on()
        assert check.turns == 1
        check.error, side.error = StorageError, DeliveryError
        check.goes_on()
        stopped_at = other.turns
        check.goes_on()
        assert other.turns <= stopped_at + 1


def test_a_side_task_that_finds_the_lease_held_stands_by(stop):
    check, side = Work(), Work(LeaseHeldError)
    with service(FOLLOWING, side.task(), checks=[check]).in_background(stop) as health:
        side.goes_on()
        assert (health.standing_by, health.why_not_ready(), check.turns) == (True, None, 1)


@pytest.mark.parametrize("error", [SettingsError, KeyError])
@pytest.mark.parametrize("failing", [0, 1], ids=["main", "side"])
def test_a_wrong_setting_or_a_bug_ends_the_service_and_its_host_hears_of_it(stop, error, failing, caplog):
    works = [Work(), Work()]
    works[failing].error = error
    with pytest.raises(error), service(*(work.task() for work in works)).in_background(stop) as health:
        eventually(lambda: stop.is_set() and health.why_not_alive() == f"ended by {error.__name__}")
    assert [record.levelname for record in caplog.records] == ["CRITICAL"]


def test_a_stuck_side_task_fails_liveness(stop):
    unstuck = threading.Event()
    stuck = Task(turn=lambda _: unstuck.wait() and None, interval_seconds=0.001)
    with service(FOLLOWING, stuck, settings=Settings({"DFO_MONITOR_STALL_SECONDS": "0.5"})).in_background(
        stop
    ) as health:
        try:
            assert eventually(health.why_not_alive).startswith("stuck for")
        finally:
            unstuck.set()
        eventually(lambda: health.why_not_alive() is None)


def test_a_side_task_is_woken_by_the_main_tasks_progress_and_stopping_does_not_wait_for_its_interval(stop):
    woken, asleep = Work(), Work()
    with service(FOLLOWING, woken.task(LONG, wake_when=lambda: True), asleep.task(LONG)).in_background(stop):
        woken.goes_on()
    assert asleep.turns == 0


def test_being_woken_does_not_hurry_a_retry(stop, monkeypatch):
    monkeypatch.setattr(tasks, "_FIRST_RETRY_SECONDS", LONG)
    side, wakes = Work(DeliveryError), count()
    failing = Task(turn=side, interval_seconds=LONG, longest_pause_seconds=LONG, wake_when=lambda: next(wakes) + 1)
    with service(FOLLOWING, failing).in_background(stop):
        eventually(lambda: side.turns)
        later = next(wakes) + 100
        eventually(lambda: next(wakes) > later)
    assert side.turns == 1


def test_once_checks_takes_one_turn_finishes_and_leaves_stop_alone(stop):
    done = []
    main = Task(turn=lambda turn: done.append(("main", turn.once)), interval_seconds=LONG)
    once = service(main, checks=[lambda: done.append("check")], finish=lambda _: done.append("finish"))
    assert once.run(once=True, stop=stop) == "the result"
    assert (done, stop.is_set()) == (["check", ("main", True), "finish"], False)


def test_once_raises_a_side_tasks_first_failure_and_does_not_finish():
    side, finish = Work(DeliveryError), Work()
    with pytest.raises(DeliveryError):
        service(FOLLOWING, side.task(), finish=finish).run(once=True)
    assert (side.turns, finish.turns) == (1, 0)


def test_every_task_lets_go_of_its_lease_while_the_checks_fail(stop):
    check, main, side, let_go = Work(), Work(), Work(), (Work(), Work())
    with service(main.task(let_go=let_go[0]), side.task(let_go=let_go[1]), checks=[check]).in_background(stop):
        side.goes_on()
        before = [each.turns for each in let_go]
        check.error = StorageError
        eventually(lambda: all(each.turns > turns for each, turns in zip(let_go, before, strict=True)))
