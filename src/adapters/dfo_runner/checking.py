"""Joins each of `dfo check`'s questions to the adapter that can answer it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from attrs import evolve

from dfo_ice.settings import IceSettings
from dfo_kafka.settings import KafkaSettings
from dfo_runner.feed import CONTEXT, directory_for
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
from dfo_runner.settings.feed import feed_settings, feed_topics
from dfo_runner.wiring import destination, open_engine, open_publisher, system_clock
from dfo_trade_engine.delivery.binding import destinations
from dfo_trade_engine.delivery.messages import Destination
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.feed.checking.binding import check_binding
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.checking.probe import Probe
from dfo_trade_engine.feed.checking.tenant import check_tenant
from dfo_trade_engine.feed.checking.topics import TOPIC, check_topic
from dfo_trade_engine.identifiers import IceLegId
lazy from dfo_ice.client import HttpIce
lazy from dfo_kafka.cluster import Cluster
lazy from dfo_postgres import SqlPollState, require_migrated
lazy from dfo_postgres.status import SqlStatus

SETTINGS, DATABASE = Question("settings"), Question("database")
OUTPUT, ICE = Question("destination"), Question("ice")

_PATIENCE_SECONDS = 30
"""Someone is waiting, so a throttled call is not retried for long."""


def run_checks(settings: Settings, *, sample: int, edited: IceLegId | None = None) -> Iterator[Finding]:
    parts: list[tuple[Question, Callable[[Settings], Iterable[Finding]], tuple[str, ...]]] = [
        (SETTINGS, _settings, ()),
        (DATABASE, _database, ("DFO_DATABASE_URL",)),
        (OUTPUT, _destination, ("DFO_KAFKA_BOOTSTRAP_SERVERS",)),
        (ICE, partial(_ice, sample=sample, edited=edited), ("DFO_ICE_URL",)),
    ]
    complaints = set()
    for question, part, names in parts:
        try:
            yield from part(settings)
        except SettingsError as error:
            if str(error) not in complaints:
                complaints.add(str(error))
                yield SETTINGS.failed(str(error))
            if question is not SETTINGS:
                yield question.cannot_tell("That takes the settings above.")
        except DfoError as error:
            yield question.failed(str(error), *names)


def _settings(settings: Settings) -> Iterator[Finding]:
    goal = timedelta(seconds=settings.section(MonitorSettings).goal_seconds)
    if feed_settings(settings).interval >= goal:
        yield SETTINGS.warning("Polls are too far apart to meet the goal.", "DFO_POLL_INTERVAL_SECONDS")
    else:
        yield SETTINGS.ok("The poll and mapping settings are well formed.")


def _database(settings: Settings) -> Iterator[Finding]:
    with open_engine(settings) as engine:
        SqlStatus(engine).read()
        require_migrated(engine, [CONTEXT])
        with SqlPollState(engine).reading() as state:
            source, bindings = state.bookmarks.progress().source, state.outbox.bindings()
    yield DATABASE.ok("It answers, and has this release's tables.")

    def configured() -> tuple[str, Mapping[str, Destination]]:
        with open_publisher(settings) as publisher:
            return settings.section(IceSettings).host, destinations(publisher, _topics(settings))

    yield check_binding(source, bindings, configured)


def _topics(settings: Settings) -> tuple[str, str]:
    topics = feed_topics(settings)
    return topics.ice_trade_updates, topics.ice_trade_failures


def _destination(settings: Settings) -> Iterable[Finding]:
    place = destination(settings)
    return [_folder(place)] if isinstance(place, Path) else _kafka(place, _topics(settings))


def _folder(folder: Path) -> Finding:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
        return OUTPUT.ok(f"The folder {folder} can be written.")
    return OUTPUT.failed(f"{nearest} is not a folder that can be written.", "DFO_OUTPUT_DIR")


def _kafka(kafka: KafkaSettings, topics: Iterable[str]) -> Iterator[Finding]:
    with closing(Cluster(kafka)) as cluster:
        yield OUTPUT.ok(f"Kafka cluster {cluster.id()} answers.")
        for topic in topics:
            try:
                partitions, replicas, config = cluster.layout(topic)
            except DfoError as error:
                yield TOPIC.failed(str(error))
            else:
                yield from check_topic(
                    topic, partitions=partitions, wanted_partitions=kafka.partitions, replicas=replicas, config=config
                )


def _ice(settings: Settings, sample: int, edited: IceLegId | None) -> Iterator[Finding]:
    section = settings.section(IceSettings)
    with HttpIce(evolve(section, retry_seconds=min(section.retry_seconds, _PATIENCE_SECONDS))) as ice:
        probe = Probe(ice=ice, settings=feed_settings(settings))
        yield from check_tenant(probe, directory_for(settings, ice), system_clock, sample=sample, edited=edited)
