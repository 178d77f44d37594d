"""The feed at work."""

import re

import pytest
from pytest_bdd import parsers, then, when

from dfo_trade_engine import DfoError


@when("the feed polls ICE")
def poll_once(story):
    assert story.poll().outcome == "done"


@when(parsers.re(r"the feed polls ICE for (?:a day|(?P<hours>\d+) hours)"))
def keep_polling(story, hours):
    for _ in range(int(hours or 24)):
        story.poll(minutes=60)


@when("the feed polls ICE while another poller is at work")
def poll_beside_another(story):
    with story.repo.lease():
        assert story.poll(minutes=0).outcome == "lease-held"


@when("the feed sweeps ICE")
@when("the feed sweeps ICE again")
def sweep_once(story):
    story.sweep()


@when("the feed sweeps ICE twice")
def sweep_twice(story):
    story.sweep()
    story.sweep()


@then(parsers.parse('the next poll fails, saying "{reason}"'))
def poll_fails(story, reason):
    with pytest.raises(DfoError, match=re.escape(reason)):
        story.poll()


@then("ICE has not been asked for anything")
def ice_left_alone(story):
    assert story.ice.searches == story.ice.fetches == []
