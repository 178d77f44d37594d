import pytest

from dfo_trade_engine import DfoError, Violation
from dfo_trade_engine.delivery.errors import DeliveryError, LeaseHeldError, OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.events.codec import UnknownSchemaError
from dfo_trade_engine.feed.ports import IceError
from dfo_trade_engine.feed.republishing import rebind, republish
from dfo_trade_engine.feed.restoring import restore
from tests.unit.feed.world import FAILURES, UPDATES, World, code


@pytest.fixture
def world(world):
    """The topics hold an amended, a replaced and a deleted id, and an open and a resolved failure."""
    world.book_many(4)
    world.book(1005, counterparty=None)
    world.poll()
    world.edit(1001, instrument__strike="1.5")
    world.edit(1002, tradeLegCode=code(1009))
    world.edit(1004, counterparty=None)
    world.ice.delete(1003)
    world.ice.delete(1005)
    world.sweep()
    world.sweep()
    world.catch_up()
    return world


def compacted(messages):
    return list({message.key: message for message in messages}.values())


@pytest.mark.parametrize("arrange", [list, compacted, reversed], ids=["whole", "compacted", "out of order"])
def test_restored_database_carries_on_as_if_it_had_never_been_lost(world, arrange):
    topics = world.publisher.broker.topics
    topics |= {topic: list(arrange(messages)) for topic, messages in topics.items()}
    world.repo.restore({})
    assert restore(world.feed()).active_legs == 3
    assert world.poll().delivered == 0
    sent = {topic: len(messages) for topic, messages in topics.items()}
    world.book(1003)
    world.book(1005, counterparty=None)
    world.poll()
    assert b'"version":3' in world.values()[sent[UPDATES]]
    assert b'"version":3' in world.values(FAILURES)[sent[FAILURES]]


def test_events_in_a_backups_outbox_are_not_sent_over_newer_ones(world):
    world.edit(1001, instrument__strike="1.6")
    world.publisher.down = True
    with pytest.raises(DeliveryError):
        world.poll()
    backup, world.publisher.down = world.repo.backup(), False
    world.edit(1001, instrument__strike="1.7")
    world.poll()
    world.repo.restore(backup)
    with pytest.raises(OutOfStepError):
        world.poll()
    restore(world.feed())
    world.poll()
    assert world.news() == [(code(1001), 3, "active"), (code(1001), 4, "active")]


def test_restore_skips_and_counts_a_strangers_message(world):
    world.publisher.broker.topics[UPDATES].append(Message(UPDATES, "hello", b"hello"))
    assert restore(world.feed()).skipped == 1
    assert world.poll().delivered == 0


def test_restore_refuses_events_of_a_later_release_and_changes_nothing(world):
    world.publisher.broker.topics[UPDATES].append(Message(UPDATES, code(1001), b'{"schemaVersion":2}'))
    before = world.repo.backup()
    with pytest.raises(UnknownSchemaError):
        restore(world.feed())
    assert world.repo.backup() == before


def test_restore_that_is_stopped_changes_nothing(world):
    before = world.repo.backup()
    with pytest.raises(DfoError, match="Stopped"):
        restore(world.feed(should_stop=lambda: True))
    assert world.repo.backup() == before


def test_restore_will_not_wipe_the_database_from_a_lost_topic(world):
    world.lose_topics()
    with pytest.raises(OutOfStepError, match="dfo republish"):
        restore(world.feed())


def test_republishing_sends_the_last_message_of_every_key_unchanged(world):
    before = {topic: set(compacted(world.publisher.messages(topic))) for topic in (UPDATES, FAILURES)}
    world.lose_topics()
    assert republish(world.feed()) == 7
    assert {topic: set(world.publisher.messages(topic)) for topic in before} == before


def test_next_poll_finishes_an_interrupted_republishing(world):
    before = world.latest
    world.lose_topics()
    world.publisher.down = True
    with pytest.raises(DeliveryError):
        republish(world.feed())
    world.publisher.down = False
    world.poll()
    assert world.latest == before


def test_rebinding_to_the_same_places_changes_nothing(world):
    before = world.repo.backup()
    assert rebind(world.feed()) == 0
    assert world.repo.backup() == before


@pytest.mark.parametrize("use_case", [restore, republish, rebind])
def test_recovery_waits_for_a_running_poll(world, use_case):
    with world.repo.lease(), pytest.raises(LeaseHeldError):
        use_case(world.feed())


def test_mistyped_ice_host_binds_nothing(world):
    world.repo.restore({})
    world.lose_topics()
    world.ice.source, world.ice.down = "icee.test", True
    with pytest.raises(IceError):
        world.poll()
    world.ice.source, world.ice.down = "ice.test", False
    assert world.poll().outcome == "done"


def test_restored_backup_does_not_map_with_the_directory_that_it_holds(world):
    legs = world.book_many(30, first=2001)
    world.settle()
    backup = world.repo.backup()
    world.directory.put("Harbour Textiles Ltd", "EBPCLI2")
    world.poll()
    world.confirm()
    world.catch_up()
    world.repo.restore(backup)
    world.edit(legs[0], instrument__strike="1.6")
    restore(world.feed())
    world.poll()
    assert [event["ebury"]["client"]["id"] for event in world.new_updates()] == ["EBPCLI2"]
    assert world.alerts == []


def test_process_without_the_hosts_rules_is_refused_until_rebound():
    def nothing_passes(leg):
        yield Violation(code="house", field="", value=None, message="No.")

    world = World()
    world.configure_mapping(rules=(nothing_passes,))
    world.book(1001)
    world.poll()
    world.configure_mapping(rules=())
    with pytest.raises(WrongBindingError, match="rules of its own"):
        world.poll()
    assert world.values() == []
    rebind(world.feed())
    world.poll()
    assert len(world.values()) == 1
