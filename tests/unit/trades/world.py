"""The translator in memory, with ways to feed it and to read what it published."""

from contextlib import contextmanager
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dfo_debezium import BosSettings, changes_of
from dfo_debezium.bos import FORWARD_DEALS, SPOT_DEALS
from dfo_debezium.testing import a_change
from dfo_trade_engine.consuming import Consumer, follow
from dfo_trade_engine.consuming.recovery import last_published, restore
from dfo_trade_engine.delivery.duty import RelayDuty
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.domain.mapping.mapper import map_leg
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.testing.builders import A_CLIENT, A_LIQUIDITY_PROVIDER, ABSENT, a_leg
from dfo_trade_engine.testing.consuming import InMemoryConsumerState, InMemorySource
from dfo_trade_engine.testing.publisher import InMemoryBroker, InMemoryPublisher
from dfo_trade_engine.testing.publishing import InMemoryPublishingTransaction
from dfo_trade_engine.trades import TradeSettings, Translating, bos_reader, ice_reader, translate_ice
from tests.unit.events.schemas import check

SCHEMA = "trade-update.v1.json"
SPOTS, FORWARDS = map(BosSettings().layout, (SPOT_DEALS, FORWARD_DEALS))
FORWARD = {
    "instrument__instrumentType": "Forward",
    "instrument__callPut": ABSENT,
    "instrument__style": ABSENT,
    "instrument__cityCut": ABSENT,
    "premium": None,
}
"""The changes that make a forward of `a_leg`."""

_NOW = datetime(2030, 1, 1, tzinfo=UTC)
_MAPPING = MappingSettings(timezone=ZoneInfo("UTC"))
_DIRECTORY = Directory([A_CLIENT, A_LIQUIDITY_PROVIDER])


def ice_update(leg, version=1, directory=_DIRECTORY, **envelope):
    """Return what the feed publishes for a leg."""
    mapped = map_leg(leg, directory, _MAPPING, now=_NOW)
    return IceTradeUpdate(
        id=mapped.id,
        version=version,
        idempotency_key=f"{mapped.id}:{version}",
        creation_time=mapped.creation_time,
        last_update_time=mapped.last_update_time,
        ebury=mapped.ebury,
        ice=mapped.ice,
        **{"status": "active", **envelope},
    )


def translated(side="counterparty", **changes):
    """Return the trade event of `a_leg(**changes)`, which must pass its schema."""
    event = translate_ice(ice_update(a_leg(**changes)), TradeSettings(buy_sell_side=side))
    check(encode(event), SCHEMA)
    return event


def gaps(event):
    return {gap.term: gap.reason for gap in event.incomplete}


class World:
    def __init__(self):
        self.clock, self.inputs, self.broker = FakeClock(_NOW), InMemoryBroker(), InMemoryBroker()
        self.state = InMemoryConsumerState(self.clock, parts=InMemoryPublishingTransaction)
        self.topic, self.side = "trades", "counterparty"

    def send(self, topic, key, value):
        self.inputs.topics.setdefault(topic, []).append(Message(topic, key, value))

    def from_ice(self, event):
        self.send("ice", event.id, encode(event))

    def from_bos(self, op, row, lsn, layout=FORWARDS, **options):
        self.from_debezium(a_change(layout, op, row, lsn=lsn, **options))

    def from_debezium(self, change):
        self.send(change.topic, change.key.decode(), change.value)

    def translate(self, *, relay=True):
        readers = {
            "ice": ice_reader(TradeSettings(buy_sell_side=self.side)),
            SPOTS.topic: bos_reader("spot", changes_of(SPOTS, tombstones=True)),
            FORWARDS.topic: bos_reader("forward", changes_of(FORWARDS, tombstones=True)),
        }
        handle = Translating(topic=self.topic, buy_sell_side=self.side)
        consumer = Consumer(repo=self.state, readers=readers, handle=handle, clock=self.clock)
        follow(consumer, InMemorySource(self.inputs, readers), once=True)
        if relay:
            duty = RelayDuty(self.state, InMemoryPublisher(self.broker), [self.topic], self.clock, "dfo translate")
            duty.turn()
            duty.close()

    @contextmanager
    def _recovery(self):
        with require_lease(self.state) as lease:
            publisher = InMemoryPublisher(self.broker)
            yield Recovery(
                repo=self.state, publisher=publisher, lease=lease, topics=[self.topic], command="dfo translate"
            )

    def restore(self):
        with self._recovery() as recovery:
            return restore(recovery, {self.topic: TradeUpdate}, self.clock())

    def republish(self):
        with self._recovery() as recovery:
            return recovery.republish({self.topic: TradeUpdate}, last_published)

    def rebind(self):
        with self._recovery() as recovery:
            return recovery.rebind({self.topic: TradeUpdate}, last_published)

    @property
    def values(self):
        return [message.value for message in self.broker.topics.get(self.topic, ())]

    @property
    def events(self):
        for value in self.values:
            check(value, SCHEMA)
        return [decode(value, TradeUpdate) for value in self.values]

    @property
    def dead_letters(self):
        with self.state.reading() as state:
            return [message.reason for message in state.held.page(0, 100, "dead")]
