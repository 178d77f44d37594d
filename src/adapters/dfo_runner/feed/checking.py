"""`dfo check`."""

import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import click
from attrs import asdict, evolve

from dfo_ice.settings import IceSettings
from dfo_kafka.settings import KafkaSettings
from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import printable, say, show
from dfo_runner.cli.session import Session, command
from dfo_runner.feed.settings import feed_settings, feed_topics
from dfo_runner.feed.wiring import CONTEXT, directory_for
from dfo_runner.monitoring.settings import MonitorSettings
from dfo_runner.settings import Settings
from dfo_runner.wiring import destination, open_engine, open_publisher, system_clock
from dfo_trade_engine.delivery.binding import destinations, require_same_places
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.checking.probe import Probe
from dfo_trade_engine.feed.checking.tenant import check_tenant
from dfo_trade_engine.feed.checking.topics import TOPIC, check_topic
from dfo_trade_engine.identifiers import IceLegId
lazy from dfo_ice.client import HttpIce
lazy from dfo_kafka.cluster import Cluster
lazy from dfo_postgres import SqlPollState, require_migrated
lazy from dfo_postgres.status import SqlStatus

SETTINGS, DATABASE, BINDING = Question("settings"), Question("database"), Question("binding")
OUTPUT, ICE = Question("destination"), Question("ice")

_PATIENCE_SECONDS = 30
"""Someone is waiting, so a throttled call is not retried for long."""
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "cannot-tell": "cyan"}


@command
@click.option(
    "--sample", type=click.IntRange(1, 100_000), default=2_000, show_default=True, help="How many new legs to read."
)
@click.option(
    "--edited",
    type=click.IntRange(0, 2**63 - 1),
    metavar="LEG_ID",
    help="ICE's id of a leg that you edited in the last ten minutes. It proves the zone.",
)
@json_option
def check(session: Session, sample: int, edited: IceLegId | None, as_json: bool) -> None:
    """It changes nothing and goes on after a failure. It exits with 1 if a check failed, or 2 if a setting is wrong."""
    settings, findings = session.settings, []
    for finding in run_checks(settings, sample=sample, edited=edited):
        findings.append(finding)
        if not as_json:
            _print(finding)
    verdicts = Counter(finding.verdict for finding in findings)
    tally = ", ".join(f"{number} {verdict.replace('-', ' ')}" for verdict, number in verdicts.items())
    document = {"passed": not verdicts["failed"], "findings": [asdict(finding) for finding in findings]}
    show(document, "", f"{tally}. Nothing was changed.", as_json=as_json)
    if failed := {finding.check for finding in findings if finding.verdict == "failed"}:
        raise click.exceptions.Exit(2 if SETTINGS.name in failed else 1)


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
    if not bindings:
        yield BINDING.ok("The database is unused. The first poll ties it to this ICE and this destination.")
        return
    try:
        host = settings.section(IceSettings).host
        with open_publisher(settings) as publisher:
            found = destinations(publisher, _topics(settings))
    except DfoError:
        yield BINDING.cannot_tell("That takes ICE's address and the destination.")
        return
    try:
        require_same_places(bindings, found)
    except DfoError as error:
        yield BINDING.failed(str(error), "DFO_DATABASE_URL")
        return
    if source not in (None, host):
        yield BINDING.failed(f"The database follows ICE at {source}, not at {host}.", "DFO_DATABASE_URL", "DFO_ICE_URL")
    elif moved := [topic for topic in found if found[topic] != bindings[topic].destination]:
        yield BINDING.failed(f"The partitions of {moved[0]} have changed since the last poll. Run `dfo republish`.")
    else:
        yield BINDING.ok("The database belongs to this ICE and this destination.")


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


def _print(finding: Finding) -> None:
    lead = f"{finding.verdict.replace('-', ' '):<12}{finding.check:<14}"
    words = printable(finding.message + (f" Look at: {', '.join(finding.settings)}." if finding.settings else ""))
    width = max(shutil.get_terminal_size().columns - len(lead), 40)
    first, *rest = textwrap.wrap(words, width, break_long_words=False) if sys.stdout.isatty() else [words]
    click.secho(lead, fg=_COLOURS[finding.verdict], nl=False)
    say(first)
    for line in rest:
        say(" " * len(lead) + line)
