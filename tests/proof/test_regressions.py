"""Holes that the simulation showed, each cut down to its few steps."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from dfo_trade_engine import MappingSettings
from dfo_trade_engine.delivery.errors import LeaseLostError, OutOfStepError
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.progress import update_progress
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.testing import FakeClock, InMemoryPollState
from dfo_trade_engine.testing.builders import a_leg
from dfo_trade_engine.testing.ice import InMemoryDirectory, InMemoryIce
from dfo_trade_engine.testing.publisher import InMemoryPublisher

LEG = 7001


@pytest.fixture
def feed():
    """A feed that has published three legs."""
    clock, zone = FakeClock(datetime(2025, 6, 2, 10, tzinfo=UTC)), ZoneInfo("UTC")
    feed = Feed(
        ice=InMemoryIce(clock, zone),
        directory=InMemoryDirectory(),
        repo=InMemoryPollState(clock),
        publisher=InMemoryPublisher(),
        clock=clock,
        settings=FeedSettings(mapping=MappingSettings(timezone=zone)),
    )
    for leg_id in range(LEG, LEG + 3):
        feed.ice.put(a_leg(tradeLegId=leg_id))
    assert poll(feed).published == 3
    clock.advance(minutes=5)
    return feed


def before_next(target, method, action):
    def interrupted(*arguments):
        delattr(target, method)
        action()
        return getattr(target, method)(*arguments)

    setattr(target, method, interrupted)


def test_a_poller_paused_while_checking_the_topics_does_not_ask_for_a_restore(feed):
    def successor_publishes():
        feed.clock.advance(minutes=2)
        feed.ice.edit(LEG, tradeName="Amended")
        assert poll(feed).published == 1

    before_next(feed.publisher, "destination", successor_publishes)

    with pytest.raises(LeaseLostError):
        poll(feed)


def test_the_first_sweep_after_an_outage_finds_an_edit_that_showed_later_than_the_overlap(feed):
    feed.clock.advance(minutes=30)
    assert poll(feed).swept
    feed.ice.edit(LEG, tradeName="Amended", lastUpdateTime="2025-06-02 10:10:00")
    feed.clock.advance(hours=5)

    assert poll(feed).published == 1


def test_the_first_sweep_finds_an_edit_that_showed_late_while_no_poll_could_finish(feed):
    with feed.repo.lease() as lease, feed.repo.transaction(lease) as state:
        update_progress(state, polled_at=None, sweep_due=None, reconcile_due=None)
    feed.clock.advance(hours=5)
    poll(feed)
    feed.ice.edit(LEG, tradeName="Amended", lastUpdateTime="2025-06-02 10:10:00")
    feed.clock.advance(minutes=30)

    assert poll(feed).published == 1


def test_a_topic_lost_in_the_middle_of_a_poll_is_noticed_by_the_next(feed):
    feed.ice.edit(LEG, tradeName="Amended")
    before_next(feed.publisher, "publish", feed.publisher.broker.topics.clear)
    poll(feed)

    with pytest.raises(OutOfStepError, match="dfo republish"):
        poll(feed)


def test_a_run_that_lands_from_before_the_databases_rollback_is_noticed_before_anything_is_sent(feed):
    backup, topics = feed.repo.backup(), feed.publisher.broker.topics
    updates = topics[feed.settings.topics.ice_trade_updates]
    feed.ice.edit(LEG, tradeName="Amended")
    poll(feed)
    in_flight = updates.pop()
    feed.repo.restore(backup)
    feed.ice.edit(LEG, tradeName="Amended again")
    before_next(feed.publisher, "claim", lambda: updates.append(in_flight))

    with pytest.raises(OutOfStepError, match="dfo restore"):
        poll(feed)
    assert updates[-1] == in_flight
