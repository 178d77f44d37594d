import pytest

from dfo_runner.looping import keep_running, when_lease_is_free
from dfo_trade_engine.delivery.errors import LeaseHeldError
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.feed.ports import LoginRefusedError


class Waits:
    """A stop event that notes each wait, and is set after so many."""

    def __init__(self, count):
        self.count, self.seconds = count, []

    def set(self):
        self.count = 0

    def is_set(self):
        return len(self.seconds) >= self.count

    def wait(self, seconds):
        self.seconds.append(seconds)
        return self.is_set()


def raising(*errors):
    turns = iter(errors)

    def work():
        if error := next(turns):
            raise error("It failed.")
        return "done"

    return work


def test_failures_are_retried_sooner_up_to_a_cap_and_a_success_starts_afresh():
    keep_running(raising(*[DfoError] * 7, None, DfoError), 3600, stop := Waits(9))
    assert stop.seconds == [2, 4, 8, 16, 32, 60, 60, pytest.approx(3600, abs=60), 2]


def test_a_retry_never_waits_longer_than_the_interval():
    keep_running(raising(*[DfoError] * 3), 3, stop := Waits(3))
    assert stop.seconds == [2, 3, 3]


@pytest.mark.parametrize("error", [SettingsError, KeyError])
def test_a_wrong_setting_or_a_bug_ends_the_loop(error):
    with pytest.raises(error):
        keep_running(raising(None, error), 300, Waits(9))


def test_the_wait_for_a_lease_ends_when_it_is_free_or_on_a_stop():
    assert when_lease_is_free(raising(LeaseHeldError, LeaseHeldError, None), 60, Waits(9)) == "done"
    with pytest.raises(LeaseHeldError):
        when_lease_is_free(raising(LeaseHeldError, None), 60, Waits(1))


def test_a_refused_login_is_tried_ever_more_rarely_until_a_success():
    keep_running(raising(*[LoginRefusedError] * 5, None, LoginRefusedError), 300, stop := Waits(7))
    assert stop.seconds == [300, 600, 1200, 1800, 1800, pytest.approx(300, abs=60), 300]
