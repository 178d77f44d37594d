"""Times `dfo regulatory run` from event to submission, in bulk and at a trickle: `python -m benchmarks.regulatory`."""

import argparse
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import batched
from statistics import quantiles

from confluent_kafka import Producer

from benchmarks.rig import DFO, deployment, print_medians, require, servers
from dfo_sandbox.arm import FIRM_LEI, ArmServer
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.trade_update import Counterparty, Execution
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.testing.trades import a_forward, a_trade_update, an_option

CLIENTS, DATES = 100, 50
WARM_UP = 2 * CLIENTS
PATIENCE_SECONDS = 600


def trade(number):
    day = date(2030, 1, 1) + timedelta(days=number // 2 % DATES)
    return a_trade_update(
        f"EBFX{number:08}001",
        counterparty=Counterparty(role="client", id=f"EBPCLI{number % CLIENTS}"),
        execution=Execution(time=datetime.now(UTC), trader="LDN-FXO-1"),
        product=a_forward(value_date=day) if number % 2 else an_option(expiry_date=day),
    )


def record_id(event):
    return FIRM_LEI + trn_of(event.source, event.id)


@contextmanager
def reporting(deployed):
    (deployed.folder / "none.csv").write_text("trade_id,trn\n")
    signed = ("--by", "benchmark", "--why", "timing")
    deployed.dfo("regulatory", "go-live", "--cut-over", "2022-01-01", "--reported", "none.csv", *signed)
    with subprocess.Popen([DFO, "regulatory", "run"], env=deployed.environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


class Desk:
    def __init__(self, deployed, arm):
        self._topic, self._arm = deployed.variables["DFO_TOPICS_TRADE_UPDATES"], arm
        self._producer = Producer({"bootstrap.servers": deployed.variables["DFO_KAFKA_BOOTSTRAP_SERVERS"]})
        self.booked = []

    def next_trades(self, count):
        events = [trade(len(self.booked) + n) for n in range(count)]
        self.booked += map(record_id, events)
        return [(event.id, encode(event)) for event in events]

    def publish(self, messages):
        """Return when publishing began."""
        began = time.time()
        for batch in batched(messages, 20_000, strict=False):
            for key, value in batch:
                self._producer.produce(self._topic, value, key)
            self._producer.flush()
        return began

    def see_all_reported(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(self._arm.register.live) < len(self.booked):
            require(time.monotonic() < deadline, "some reports never came")
            time.sleep(0.05)


def in_bulk(desk, arm, count):
    messages = desk.next_trades(count)
    began = desk.publish(messages)
    desk.see_all_reported()
    return count / (arm.receipts[-1].at - began)


def at_a_trickle(desk, arm, count, rate):
    published, start = {}, time.time()
    for number, message in enumerate(desk.next_trades(count)):
        time.sleep(max(start + number / rate - time.time(), 0))
        published[desk.booked[number - count]] = desk.publish([message])
    desk.see_all_reported()
    waits = [1000 * (at - published[name]) for at, names in arm.receipts for name in names if name in published]
    cuts = quantiles(waits, n=100, method="inclusive")
    return {"trickle p50, ms": cuts[49], "trickle p99, ms": cuts[98]}


def measure(at, reports, file_size, trickle, rate):
    live = {"DFO_REGULATORY_MODE": "live", "DFO_REGULATORY_REPORTS_PER_MINUTE": "100000000"}
    live["DFO_REGULATORY_BATCH_SIZE"] = str(file_size)
    with ArmServer() as arm, deployment(at, "trades", "regulatory", **live) as deployed:
        stream = deployed.variables["DFO_TOPICS_TRADE_UPDATES"]
        deployed.variables |= arm.variables | {"DFO_REGULATORY_STREAM": stream}
        desk = Desk(deployed, arm)
        with reporting(deployed):
            desk.publish(desk.next_trades(WARM_UP))
            desk.see_all_reported()
            waits = at_a_trickle(desk, arm, trickle, rate)
            speed = in_bulk(desk, arm, reports)
        require(arm.register.live.keys() == set(desk.booked), "not one live report for each trade")
        require(arm.register.verdicts == {"new": len(desk.booked)}, "a report was repeated or rejected")
        require(f"{len(desk.booked):,} reported" in deployed.dfo("regulatory", "reconcile").output, "not reconciled")
    return speed, waits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=int, nargs="*", default=[10_000, 100_000], help="the sizes of the bulk runs")
    parser.add_argument("--file-sizes", type=int, nargs="+", default=[1_000, 4_000], help="the most reports in a file")
    parser.add_argument("--trickle", type=int, default=1_000, help="trades timed one by one before each")
    parser.add_argument("--rate", type=int, default=50, help="of those, each second")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with servers() as at:
        cases = {
            f"{size:,}, in files of {file_size:,}": partial(measure, at, size, file_size, given.trickle, given.rate)
            for size in given.reports
            for file_size in given.file_sizes
        }
        print_medians("reports/s", cases, given.rounds)


if __name__ == "__main__":
    main()
