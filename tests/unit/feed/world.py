"""The feed on in-memory ports, seen from outside: the desk's edits go in, and published JSON comes out."""

from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from attrs import evolve

from dfo_trade_engine import MappingSettings
from dfo_trade_engine.delivery.errors import DeliveryError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.feed.confirming import awaiting_confirmation, confirm
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.polling import poll
from dfo_trade_engine.feed.settings import FeedSettings
from dfo_trade_engine.testing.builders import a_leg
from dfo_trade_engine.testing.clock import FakeClock
from dfo_trade_engine.testing.ice import InMemoryDirectory, InMemoryIce
from dfo_trade_engine.testing.publisher import InMemoryPublisher
from dfo_trade_engine.testing.state import InMemoryPollState
from tests.unit.events import schemas

MONDAY = datetime(2025, 9, 1, 9, tzinfo=UTC)
UPDATES, FAILURES = Topics().ice_trade_updates, Topics().ice_trade_failures


def code(leg_id):
    """The Ebury id that `a_leg` gives an ICE leg."""
    return f"EBFX{leg_id:011}"


class CheckedPublisher(InMemoryPublisher):
    """Holds every message to its schema and its key."""

    down = False
    loses_acknowledgements = False

    def publish(self, messages):
        if self.down:
            raise DeliveryError("Kafka cannot be reached.")
        for topic, key, value in messages:
            schema, key_field = (schemas.UPDATE, "id") if topic == UPDATES else (schemas.FAILURE, "tradeLegId")
            schemas.check(value, schema)
            assert key == str(schemas.parsed(value)[key_field])
        ends = super().publish(messages)
        if self.loses_acknowledgements:
            raise DeliveryError("Kafka did not confirm the run.")
        return ends


class World:
    def __init__(self, zone="UTC", now=MONDAY, **settings):
        self.clock = FakeClock(now)
        self.ice = InMemoryIce(self.clock, ZoneInfo(zone))
        self.directory = InMemoryDirectory()
        self.repo = InMemoryPollState(self.clock)
        self.publisher = CheckedPublisher()
        self.settings = FeedSettings(mapping=MappingSettings(timezone=ZoneInfo(zone)), **settings)
        self._read = {UPDATES: 0, FAILURES: 0}

    def feed(self, **changes):
        """Each call is a fresh process: only the ports' state carries over."""
        ports = {name: getattr(self, name) for name in ("ice", "directory", "repo", "publisher", "clock", "settings")}
        return Feed(**ports | changes)

    def configure(self, **settings):
        self.settings = evolve(self.settings, **settings)

    def configure_mapping(self, **settings):
        self.configure(mapping=evolve(self.settings.mapping, **settings))

    def wall_time(self, **ago):
        return f"{(self.clock() - timedelta(**ago)).astimezone(self.ice.zone):%Y-%m-%d %H:%M:%S}"

    def book(self, leg_id, **changes):
        leg = a_leg(**{"tradeLegId": leg_id, "creationTime": self.wall_time()} | changes)
        return self.ice.put(leg, stamp="lastUpdateTime" not in changes)

    def book_many(self, count, *, first=1001, seconds_apart=10, **changes):
        for leg_id in range(first, first + count):
            self.clock.advance(seconds=seconds_apart)
            self.book(leg_id, **changes)
        return list(range(first, first + count))

    def edit(self, leg_id, **changes):
        self.clock.advance(seconds=1)
        self.ice.edit(leg_id, **changes)

    def poll(self, minutes=5, **changes):
        self.clock.advance(minutes=minutes)
        return poll(self.feed(**changes))

    def sweep(self):
        """Poll when the next sweep is due."""
        self.clock.advance(max(self.progress.sweep_due - self.clock(), timedelta(seconds=1)))
        report = poll(self.feed())
        assert report.swept
        return report

    def settle(self):
        """Publish the book, let it age beyond every overlap, and start counting events and calls afresh."""
        self.poll()
        self.poll(minutes=180)
        self.catch_up()

    def catch_up(self):
        self.new_updates()
        self.new_failures()
        self.ice.searches.clear()
        self.ice.fetches.clear()

    def confirm(self):
        return confirm(self.feed(), awaiting_confirmation(self.feed()))

    def values(self, topic=UPDATES):
        return [message.value for message in self.publisher.messages(topic)]

    def new_updates(self):
        return self._unread(UPDATES)

    def new_failures(self):
        return self._unread(FAILURES)

    def news(self):
        return [(event["id"], event["version"], event["status"]) for event in self.new_updates()]

    def lose_topics(self):
        self.publisher.broker.topics.clear()
        self._read = dict.fromkeys(self._read, 0)

    @property
    def latest(self):
        return {event["id"]: event for event in map(schemas.parsed, self.values())}

    @property
    def open_failures(self):
        """The violation codes of each open failure, by ICE's id."""
        last = {event["tradeLegId"]: event for event in map(schemas.parsed, self.values(FAILURES))}
        return {
            leg_id: [each["code"] for each in event["violations"]]
            for leg_id, event in last.items()
            if event["status"] == "open"
        }

    @property
    def fetched(self):
        return [leg_id for batch in self.ice.fetches for leg_id in batch]

    @property
    def progress(self):
        with self.repo.reading() as state:
            return state.bookmarks.progress()

    @property
    def alerts(self):
        with self.repo.reading() as state:
            return list(state.alerts.all())

    def _unread(self, topic):
        values = self.values(topic)
        start, self._read[topic] = self._read[topic], len(values)
        return [schemas.parsed(value) for value in values[start:]]


def intercept(port, method, around):
    """Route a port's method through `around(original, *arguments)`. Return a function that undoes it."""
    original = getattr(port, method)
    setattr(port, method, partial(around, original))
    return partial(setattr, port, method, original)


def once_before(port, method, action):
    """Let something happen just before the next call of a port's method."""

    def around(original, *arguments):
        undo()
        action()
        return original(*arguments)

    undo = intercept(port, method, around)
