"""What the benchmarks share: servers, a fresh deployment, and a stopwatch for whole processes."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from attrs import fields_dict
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from confluent_kafka.admin import AdminClient

from dfo_trade_engine.events.topics import Topics
from tools.services import Kafka, Postgres, fresh_database

DFO = str(Path(sys.executable).with_name("dfo"))
PRODUCERS = ("kafka-python", "confluent")


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the resident memory of the process and its children together."""
    output: str


class Servers(NamedTuple):
    kafka: str
    postgres: str


@contextmanager
def servers():
    """Use DFO_TEST_KAFKA and DFO_TEST_POSTGRES, or start what is not set."""
    with ExitStack() as stack:
        kafka = os.environ.get("DFO_TEST_KAFKA") or f"127.0.0.1:{stack.enter_context(Kafka()).port}"
        yield Servers(kafka, os.environ.get("DFO_TEST_POSTGRES") or stack.enter_context(Postgres()).url)


@contextmanager
def sandbox(legs, *, seed, latency=0.0):
    """Yield the variables of an ICE whose book has 1% of invalid legs."""
    command = [sys.executable, "-m", "benchmarks.ice", str(legs), str(seed), str(latency)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())


class Deployment:
    def __init__(self, variables, folder):
        self.variables = variables
        self.folder = folder

    @property
    def environment(self):
        others = {name: value for name, value in os.environ.items() if not name.startswith("DFO_")}
        others.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled once, not at every start.
        return others | self.variables

    def run(self, *command, statuses=(0,)):
        """Time a whole process, start-up included."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            started, cpu_before, peak = time.perf_counter(), _cpu_of_children(), 0
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=out, stderr=err)
            ended = []
            waiter = threading.Thread(target=lambda: ended.extend([process.wait(), time.perf_counter()]))
            waiter.start()
            while waiter.is_alive():
                with suppress(psutil.Error):
                    peak = max(peak, sum(each.memory_info().rss for each in _family(process.pid)))
                waiter.join(0.25)
            out.seek(0), err.seek(0)
            if ended[0] not in statuses:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{err.read()[-3000:]}")
            return Timing(ended[1] - started, _cpu_of_children() - cpu_before, peak / 1e6, out.read())

    def dfo(self, *arguments, statuses=(0,)):
        return self.run(DFO, *arguments, statuses=statuses)

    def messages(self, topic_variable):
        """Yield each committed message of a topic, as a client other than kafka-python reads it."""
        topic = self.variables[topic_variable]
        options = {"group.id": "benchmark", "enable.partition.eof": True, "isolation.level": "read_committed"}
        consumer = Consumer({"bootstrap.servers": self.variables["DFO_KAFKA_BOOTSTRAP_SERVERS"], **options})
        unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unfinished])
        while unfinished:
            for message in consumer.consume(10_000, 0.2):
                if not message.error():
                    yield message
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    sys.exit(f"Cannot read {topic}: {message.error()}")
        consumer.close()


@contextmanager
def deployment(at, *contexts, **variables):
    """Yield a migrated database and topics of its own, and remove them afterwards."""
    prefix = f"bench-{uuid.uuid4().hex[:8]}."
    topics = {f"DFO_TOPICS_{name.upper()}": prefix + name for name in fields_dict(Topics)}
    with fresh_database(at.postgres) as url, tempfile.TemporaryDirectory() as folder:
        places = {"DFO_DATABASE_URL": url, "DFO_KAFKA_BOOTSTRAP_SERVERS": at.kafka}
        deployed = Deployment(topics | places | {"DFO_KAFKA_TRANSACTIONAL_ID_PREFIX": prefix} | variables, Path(folder))
        deployed.dfo("migrate")
        if contexts:
            deployed.dfo("migrate", *contexts)
        os.sync()  # Or this run would wait for the disk to take the last one's files.
        try:
            yield deployed
        finally:
            admin = AdminClient({"bootstrap.servers": at.kafka})
            ours = [topic for topic in admin.list_topics(timeout=30).topics if prefix in topic]
            for deletion in admin.delete_topics(ours).values():
                deletion.result()


def print_medians(unit, cases, rounds, *, compare=False):
    """Run each named case, which returns its rate and its other figures by name, in interleaved rounds.

    `compare` adds a column with the first case's speed over each one's.
    """
    rates, figures = defaultdict(list), defaultdict(list)
    for round_ in range(rounds):
        for name, measure in cases.items():
            rate, others = measure()
            rates[name].append(rate)
            figures[name].append(others)
            print(f"round {round_ + 1}: {name}: {rate:,.0f} {unit}", flush=True)
    first, rows = next(iter(cases)), {}
    for name, runs in rates.items():
        rows[name] = {unit: f"{median(runs):,.0f}", "range": f"{min(runs):,.0f} to {max(runs):,.0f}"}
        for column in figures[name][0]:
            rows[name][column] = f"{median(each[column] for each in figures[name]):,.0f}"
        if compare:
            rows[name][f"speed of {first}"] = f"{median(rates[first]) / median(runs):.2f}x"
    print_table("", rows)


def print_table(corner, rows):
    """Print Markdown. `rows` gives each row's cells by the names of their columns."""
    columns = [corner, *next(iter(rows.values()))]
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, cells in rows.items():
        print(f"| {' | '.join([name, *cells.values()])} |")


def require(condition, what):
    if not condition:
        sys.exit(f"Wrong output: {what}")


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]
