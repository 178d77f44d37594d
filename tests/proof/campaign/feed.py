"""One round of the feed: two pollers and a busy desk, the faults, and then the verdicts."""

import shutil
import tempfile
import uuid
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from subprocess import TimeoutExpired

from attrs import frozen

from dfo_sandbox.ice import IceServer
from tests.proof.campaign.desk import RecordedDesk
from tests.proof.campaign.faults import Harm, Saboteur, draw_faults
from tests.proof.campaign.processes import CampaignError, Worker, wait_until
from tests.proof.campaign.rig import Probe, Rig
from tests.proof.campaign.topics import Broker
from tests.proof.checker import judge
from tests.system.commands import Dfo, kafka_variables
from tools.services import fresh_database

_LEGS = 300
_CALM_BURSTS = 12
# A short lease and interval make for many handovers. The brake is lifted, since no operator is at hand.
_HURRIED = {
    "DFO_POLL_INTERVAL_SECONDS": 0.25,
    "DFO_POLL_OVERLAP_SECONDS": 3,
    "DFO_POLL_SWEEP_SECONDS": 0,
    "DFO_POLL_TRUSTED_BELOW": 100_000,
    "DFO_BRAKE_LEGS": 100_000,
    "DFO_BRAKE_SMALL_BOOK_LEGS": 100_000,
}
_FRAIL = {"DFO_POLL_LEASE_SECONDS": 1, "DFO_KAFKA_DEADLINE_SECONDS": 5}


@frozen(kw_only=True)
class Outcome:
    tally: Counter
    failure: str | None
    """What went wrong, with the seed and the folder of logs."""


def feed_variables(ice: IceServer, database_url: str, kafka_servers: str, prefix: str) -> dict:
    return {
        "DFO_ICE_URL": ice.url,
        "DFO_ICE_USERNAME": ice.username,
        "DFO_ICE_PASSWORD": ice.password,
        "DFO_ICE_TIMEZONE": ice.book.zone.key,
        "DFO_DATABASE_URL": database_url,
        **kafka_variables(kafka_servers, prefix),
    }


def play(rig: Rig, seed: int, harms: Mapping[Harm, int]) -> Outcome:
    """The seed fixes the book, the desk's choices and the order of faults. Their timing is the machine's."""
    folder, tally = Path(tempfile.mkdtemp(prefix=f"dfo-campaign-{seed}-")), Counter()
    try:
        with ExitStack() as stack:
            _Round(rig, seed, harms, folder, tally, stack).play()
    except (CampaignError, AssertionError, TimeoutExpired) as error:
        for name in ("kafka", "postgres", "pooler"):
            (folder / f"{name}.log").write_text(getattr(rig, name).log)
        return Outcome(tally=tally, failure=f"Seed {seed} failed. Its logs are in {folder}.\n{error}")
    shutil.rmtree(folder)
    return Outcome(tally=tally, failure=None)


class _Round:
    def __init__(self, rig, seed, harms, folder, tally, stack):
        self._rig, self._folder, self._tally, self._stack = rig, folder, tally, stack
        self._random = Random(seed)
        self._faults = draw_faults(self._random, harms)
        self._desk = RecordedDesk(seed, _LEGS)
        # Each poller has a door of its own to the one book, which shows who is at work.
        self._doors = [stack.enter_context(IceServer(self._desk.book)) for _ in range(2)]
        database = stack.enter_context(fresh_database(rig.postgres.url))
        self._probe = stack.enter_context(closing(Probe(database)))
        prefix = f"campaign-{uuid.uuid4().hex[:12]}."
        self._topics = {name: prefix + name for name in ("updates", "failures")}
        variables = feed_variables(self._doors[0], rig.pooled(database), rig.kafka.servers, prefix)
        self._dfo = Dfo(folder, variables | _HURRIED)

    def play(self):
        self._dfo.run("migrate")
        self._work_through_faults()
        # Two, since it takes two sweeps running to delete a leg.
        self._dfo.run("reconcile")
        self._dfo.run("reconcile")
        broker = Broker(self._rig.kafka.servers)
        whole = self._read(broker)
        verdict = self._judge(whole, compacted=False)
        self._tally.update({f"judged: {what}": count for what, count in verdict.seen.items()})
        written = sum(len(broker.read(topic, "read_uncommitted")) for topic in self._topics.values())
        self._tally["judged: aborted messages, unseen by consumers"] += written - sum(map(len, whole.values()))
        if self._faults:
            self._judge_compacted(broker, whole)

    def _work_through_faults(self):
        dfo = self._dfo.given(**_FRAIL) if self._faults else self._dfo
        self._pollers = [
            self._stack.enter_context(
                Worker(dfo.given(DFO_ICE_URL=door.url), "run", log=self._folder / f"poller-{number}.log")
            )
            for number, door in enumerate(self._doors)
        ]
        saboteur = Saboteur(
            rig=self._rig,
            probe=self._probe,
            workers=self._pollers,
            provoke=self._burst,
            random=self._random,
            log=self._folder / "faults.log",
            tally=self._tally,
        )
        with self._desk.busy():
            for fault in self._faults:
                saboteur.inflict(fault)
            for _ in range(0 if self._faults else _CALM_BURSTS):
                saboteur.watch_for(self._burst(), "a poller to take up the work")
        self._stop_pollers()

    def _stop_pollers(self):
        """Each must poll once more. The one at work goes first, since on a slow machine it may never rest."""
        running = dict(zip(self._doors, self._pollers, strict=True))

        def polling():
            for poller in running.values():
                poller.require_alive()
            return next((door for door in running if door.requests()), None)

        while running:
            for door in running:
                door.clear_requests()
            running.pop(wait_until(polling, "another poll")).stop()

    def _burst(self):
        self._desk.do("step", times=self._random.randint(3, 20))
        for door in self._doors:
            door.clear_requests()
        last_seen = None

        def at_work():
            nonlocal last_seen
            for door, poller in zip(self._doors, self._pollers, strict=True):
                if door.requests():
                    door.clear_requests()
                    last_seen = poller
            return last_seen

        return at_work

    def _judge_compacted(self, broker, whole):
        """Have the broker compact the topics, then read them as a new consumer and as `dfo restore` do."""
        for topic in self._topics.values():
            broker.compact_eagerly(topic)
        self._desk.do("book_package", times=10)
        self._desk.do("mistype", times=10)
        self._dfo.run("poll")
        before = Counter(record.value for record in whole["updates"])

        def removed():
            return (before - Counter(record.value for record in broker.read(self._topics["updates"]))).total()

        self._tally["judged: messages removed by compaction"] += wait_until(removed, "compaction", pause=0.5)
        self._dfo.run("restore")
        if sent := self._dfo.run("reconcile", "--json").json["delivered"]:
            raise CampaignError(f"A ledger restored from the compacted topics differed by {sent} messages.")
        self._judge(self._read(broker), compacted=True)

    def _read(self, broker):
        return {name: broker.read(topic) for name, topic in self._topics.items()}

    def _judge(self, topics, *, compacted):
        verdict = judge(self._desk.recorder.history(**topics, fault_free=not self._faults, compacted=compacted))
        self._tally.update(verdict.counts)
        if verdict.offences:
            for name, records in topics.items():
                (self._folder / f"{name}.jsonl").write_bytes(b"".join(record.value + b"\n" for record in records))
            raise CampaignError(f"In the {'compacted' if compacted else 'whole'} topics:\n{verdict}")
        return verdict
