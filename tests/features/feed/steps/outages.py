"""The ways in which ICE, Kafka and the database let the feed down."""

import pytest
from pytest_bdd import given, parsers, when

from dfo_trade_engine.delivery.errors import DeliveryError
from tests.features.feed.story import FIELD, IN_ICE, LEG, VALUE


def _service(story, name):
    return {"ICE": story.ice, "Kafka": story.publisher}[name]


@when(parsers.parse("{service} goes down"))
def goes_down(story, service):
    _service(story, service).down = True


@when(parsers.parse("{service} comes back {hours:d} hours later"))
def comes_back(story, service, hours):
    story.clock.advance(hours=hours)
    _service(story, service).down = False


@when("Kafka's receipt for the next poll is lost")
def receipt_lost(story):
    story.publisher.loses_acknowledgements = True
    with pytest.raises(DeliveryError):
        story.poll()
    story.publisher.loses_acknowledgements = False


@when("ICE shows the leg as it was before the amendment")
def stale_read(story):
    story.ice.legs[story.leg("the leg")] = story.before_amendment


@when(parsers.re(f"the {FIELD} of {LEG} becomes {VALUE} with no trace of an update"))
def silent_edit(story, field, leg, value):
    leg_id = story.leg(leg)
    story.edit(leg_id, **{IN_ICE[field]: value}, lastUpdateTime=story.ice.legs[leg_id]["lastUpdateTime"])


@when(parsers.re(f"ICE's searches stop showing {LEG}"))
def hide(story, leg):
    story.ice.hidden.add(story.leg(leg))


@when("ICE's searches show it again")
def show(story):
    story.ice.hidden.clear()


@when(parsers.re(f"{LEG} is missing from ICE for one sweep"))
def missing_once(story, leg):
    story.remove(story.leg(leg))
    assert story.sweep().missed == 1
    story.bring_back(story.leg(leg))


@when(parsers.re(f"ICE brings {LEG} back exactly as it was"))
def undelete(story, leg):
    story.bring_back(story.leg(leg))


@when(parsers.re(r"(?P<count>\d+) (?:more )?legs vanish from ICE"))
def vanish(story, count):
    for leg_id in list(story.ice.legs)[: int(count)]:
        story.remove(leg_id)


@when("the vanished legs reappear")
def reappear(story):
    for leg_id in list(story.removed):
        story.bring_back(leg_id)


@given("the database has been backed up", target_fixture="backup")
def back_up(story):
    return story.repo.backup()


@when("the database is put back to the backup")
def database_put_back(story, backup):
    story.repo.restore(backup)


@when("the database is lost")
def database_lost(story):
    story.repo.restore({})


@when("the topics are lost")
def topics_lost(story):
    story.lose_topics()


@when("the topics are given more partitions")
def topics_repartitioned(story):
    story.publisher.broker.partitions += 1
