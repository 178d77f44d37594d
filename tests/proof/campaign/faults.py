"""Kills and pauses workers and servers, mostly while messages are on their way from the outbox to Kafka."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from random import Random
from typing import NamedTuple

from attrs import Factory, define

from tests.proof.campaign.processes import Worker, wait_until
from tests.proof.campaign.rig import Probe, Rig

_GLANCE_SECONDS = 0.003


class Harm(StrEnum):
    KILL = "kill -9 of a worker"
    PAUSE = "SIGSTOP past the lease"
    BROKER = "kill -9 of the broker"
    DATABASE = "crash of the database"
    POOLER = "kill -9 of PgBouncer"


class Moment(StrEnum):
    ANY = "at any moment"
    WORKING = "as work arrives"
    RELAYING = "while relaying"
    DELIVERED = "just after Kafka's commit"


class Fault(NamedTuple):
    harm: Harm
    moment: Moment


def draw_faults(random: Random, counts: dict[Harm, int]) -> list[Fault]:
    """Return that many of each harm, shuffled. Only kills are ever left unaimed."""
    aimed = [Moment.RELAYING, Moment.DELIVERED, Moment.RELAYING, Moment.WORKING]
    faults = []
    for harm, count in counts.items():
        moments = [*aimed, Moment.ANY, Moment.ANY] if harm is Harm.KILL else aimed
        first = 0 if harm is Harm.KILL else random.randrange(2)
        faults += [Fault(harm, moments[(first + place) % len(moments)]) for place in range(count)]
    random.shuffle(faults)
    return faults


@define(kw_only=True)
class Saboteur:
    rig: Rig
    probe: Probe
    workers: Sequence[Worker]
    provoke: Callable[[], Callable[[], Worker | None]]
    """Makes a burst of work, and returns a function that names the worker last seen on it."""
    random: Random
    log: Path
    tally: Counter = Factory(Counter)
    _relay_seconds: float = 0.1

    def inflict(self, fault: Fault) -> None:
        """Return once whatever was harmed has been started again."""
        servers = {Harm.BROKER: self.rig.kafka, Harm.DATABASE: self.rig.postgres, Harm.POOLER: self.rig.pooler}
        with self._aimed_at(fault.moment) as worker:
            victim = servers.get(fault.harm, worker)
            worker.pause() if fault.harm is Harm.PAUSE else victim.kill()
            with self.log.open("a") as log:
                print(datetime.now(UTC).isoformat(), *fault, f"({worker.name})", file=log)
        if fault.harm is Harm.DATABASE:
            self.probe.close()
            victim.start()
        self.tally[f"faults: {fault.harm}"] += 1
        self.tally[f"faults: {fault.harm}, with rows in the outbox"] += bool(self.probe.outbox_rows())
        if fault.harm is Harm.PAUSE:
            self._resume_once_overtaken(worker)
        elif fault.harm is not Harm.DATABASE:
            victim.start()

    @contextmanager
    def _aimed_at(self, moment):
        if moment is Moment.ANY:
            time.sleep(self.random.uniform(0, 0.5))
            yield self.random.choice(self.workers)
            return
        at_work = self.provoke()
        self.watch_for(at_work, "a worker to take up the work")
        if moment is Moment.WORKING:
            time.sleep(self.random.uniform(0, 0.05))
            yield at_work()
            return
        self.watch_for(lambda: at_work() and self.probe.outbox_rows(), "rows in the outbox")
        if moment is Moment.RELAYING:
            time.sleep(self.random.uniform(0, self._relay_seconds))
            yield at_work()
            return
        began = time.monotonic()
        with self.probe.holding_up_removal() as is_held_up:
            self.watch_for(is_held_up, "the relay to deliver")
            # Measured, so that the other faults spread over a whole delivery on a machine of any speed.
            self._relay_seconds = min(time.monotonic() - began, 0.5)
            yield at_work()

    def _resume_once_overtaken(self, worker):
        """Wake it while its successor relays, or after that has published newer versions."""
        fence = self.probe.fence()
        self.watch_for(lambda: self.probe.fence() != fence, "the lease to be taken over")
        if self.random.random() < 0.5:
            self.watch_for(self.provoke(), "the successor to take up the work")
        time.sleep(self.random.uniform(0, 3 * self._relay_seconds))
        worker.resume()

    def watch_for(self, condition, what):
        """Wait for the condition, and fail at once if a worker dies meanwhile."""

        def glance():
            for worker in self.workers:
                worker.require_alive()
            return condition()

        wait_until(glance, what, pause=_GLANCE_SECONDS)
