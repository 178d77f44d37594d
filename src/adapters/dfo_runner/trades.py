"""Joins each source's translator to its topics."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial

lazy from sqlalchemy import Engine

from dfo_debezium import BosSettings, changes_of
from dfo_debezium.bos import FORWARD_DEALS, SPOT_DEALS
from dfo_runner import consuming
from dfo_runner.consuming import open_consumer
from dfo_runner.runtime.executors import in_process
from dfo_runner.runtime.service import Service
from dfo_runner.settings import Settings
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.consuming.records import Reader
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.stages import in_turn
from dfo_trade_engine.trades import TradeSettings, Translating, Translation, bos_reader, ice_reader
lazy from dfo_postgres.consuming import SqlPublishingTransaction

COMMAND = "dfo translate"


def migrate(settings: Settings, *, engine: Engine | None = None) -> list[str]:
    """Create or upgrade the tables and the output topic, and return the topics created. Safe to repeat."""
    return consuming.migrate(settings, outputs=[settings.section(Topics).trade_updates], engine=engine)


def open_translator(
    settings: Settings, *, engine: Engine | None = None, with_workers: bool = False
) -> AbstractContextManager[Service[Tally]]:
    """With `with_workers`, a backlog is translated in two more processes."""
    trades, topic = settings.section(TradeSettings), settings.section(Topics).trade_updates
    if not trades.sources or not _SOURCES.keys() >= set(trades.sources):
        raise SettingsError(f"DFO_TRADES_SOURCES must list one or more of {', '.join(_SOURCES)}.")
    readers = {name: reader for source in trades.sources for name, reader in _SOURCES[source](settings).items()}
    if topic in readers:
        raise SettingsError("DFO_TOPICS_TRADE_UPDATES must differ from the topics that are translated.")
    handle = Translating(topic=topic, buy_sell_side=trades.buy_sell_side)
    # Only ICE's reader can be sent to another process. It is about half of the work.
    in_workers = with_workers and set(trades.sources) == {"ice"}

    def require_same_side(repo: ConsumerRepo[SqlPublishingTransaction]) -> None:
        with repo.reading() as state:
            handle.require_same_side(state.published)

    return open_consumer(
        settings,
        trades.stream,
        readers,
        handle,
        outputs=[topic],
        parts=SqlPublishingTransaction,
        engine=engine,
        command=COMMAND,
        checks=[require_same_side],
        reading_stage=partial(in_process, workers=2, ahead=8) if in_workers else in_turn,
    )


def _ice(settings: Settings) -> Mapping[str, Reader[Translation]]:
    return {settings.section(Topics).ice_trade_updates: ice_reader(settings.section(TradeSettings))}


def _bos(settings: Settings) -> Mapping[str, Reader[Translation]]:
    spots, forwards = map(settings.section(BosSettings).layout, (SPOT_DEALS, FORWARD_DEALS))
    return {
        spots.topic: bos_reader("spot", changes_of(spots, tombstones=True)),
        forwards.topic: bos_reader("forward", changes_of(forwards, tombstones=True)),
    }


_SOURCES = {"ice": _ice, "bos": _bos}
