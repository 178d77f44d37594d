"""`dfo migrate treasury`."""

lazy from sqlalchemy import Engine

from dfo_runner.settings import Settings
from dfo_runner.wiring import migrate_context
from dfo_trade_engine.events.topics import Topics

CONTEXT = "treasury"


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade the tables and the output topics, and return the topics created. Safe to repeat."""
    topics = settings.section(Topics)
    return migrate_context(settings, CONTEXT, [topics.broker_deal_entities, topics.quantum_outgoing], engine)
