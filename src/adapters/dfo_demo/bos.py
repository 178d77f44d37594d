"""Stands where Kafka Connect would, between the sandbox BOS and the topics."""

from dfo_debezium import BosSettings
from dfo_runner.settings import Settings
from dfo_runner.treasury import entities_readers, service_readers
from dfo_sandbox.bos import SERIALISED, Bos
from dfo_trade_engine.delivery.messages import Lease, Message
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.events.topics import Topics

BOS_VARIABLES = {"DFO_BOS_DECIMALS_ARE_STRINGS": "true"}


def input_topics(settings: Settings) -> list[str]:
    return sorted({*entities_readers(settings), *service_readers(settings)})


def messages_of(bos: Bos, settings: Settings) -> list[Message]:
    """Return BOS's changes since the last call."""
    prefix, serialised = settings.section(BosSettings).topic_prefix, settings.section(Topics).bos_instruments
    return [
        Message(serialised if table == SERIALISED else prefix + table, key, value)
        for table, key, value in bos.take_changes()
    ]


def send(publisher: EventPublisher, messages: list[Message]) -> None:
    if messages:
        with publisher.claim(Lease(stream="sandbox-bos", fence=1)):
            publisher.publish(messages)
