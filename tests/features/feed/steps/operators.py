"""What operators see and do."""

import re
from datetime import timedelta

import pytest
from pytest_bdd import parsers, then, when

from dfo_trade_engine import DfoError
from dfo_trade_engine.feed.backfill import backfill
from dfo_trade_engine.feed.confirming import StaleConfirmationError, awaiting_confirmation, confirm
from dfo_trade_engine.feed.republishing import rebind, republish
from dfo_trade_engine.feed.restoring import restore


@then(parsers.parse('operators are alerted that "{words}"'))
def alerted(story, words):
    [alert] = story.alerts
    assert words in alert.message, alert.message


@then("no alert is open")
def no_alert(story):
    assert not story.alerts, story.alerts


@when("an operator confirms the change")
def confirm_change(story):
    story.confirm()


@when("an operator looks at the held change", target_fixture="shown")
def look_at_change(story):
    return awaiting_confirmation(story.feed())


@then("the operator's confirmation is refused, because the change has altered")
def confirmation_refused(story, shown):
    with pytest.raises(StaleConfirmationError):
        confirm(story.feed(), shown)


@when("an operator backfills the past week")
def backfill_week(story):
    assert backfill(story.feed(), story.clock() - timedelta(days=7), story.clock()).read == len(story.ice.legs)


@when("an operator restores the database from the topics")
def restore_database(story):
    restore(story.feed())


@when("an operator republishes")
def republish_topics(story):
    republish(story.feed())


@then(parsers.parse('republishing is refused, saying "{reason}"'))
def republishing_refused(story, reason):
    with pytest.raises(DfoError, match=re.escape(reason)):
        republish(story.feed())


@when("an operator rebinds the feed")
def rebind_feed(story):
    rebind(story.feed())


@when(parsers.parse('the feed is pointed at the ICE "{host}"'))
def other_ice(story, host):
    story.ice.source = host


@when("the feed is pointed at a new Kafka cluster")
def other_cluster(story):
    story.lose_topics()
    story.publisher.broker.place = "the new cluster"
