"""Times instruments from BOS's topic to QXT files: `python -m benchmarks.treasury [INSTRUMENTS ...]`."""

import argparse
import json
import subprocess
import sys
import time
from datetime import UTC, datetime
from functools import partial
from itertools import batched

import psutil

from benchmarks.rig import DFO, PRODUCERS, deployment, print_medians, require, servers
from dfo_demo.bos import BOS_VARIABLES, messages_of, send
from dfo_runner.settings import Settings
from dfo_runner.wiring import migrate_context, open_publisher
from dfo_sandbox.bos import Bos
from dfo_sandbox.quantum import Quantum

IN_A_ROW = 100
CLIENTS = 100
DEALS_IN_A_SET = 9


def spot(id_, deal_set, client):
    terms = {"buyCurrency": "USD", "buyAmount": f"{id_}.25", "sellCurrency": "GBP", "sellAmount": "1000.00"}
    dates = {"rate": "1.2650", "tradeDate": "2024-03-04", "valueDate": "2024-03-06"}
    parties = {"counterparty": f"C{client % CLIENTS}", "dealSet": deal_set}
    return {"action": "create", "subtype": "spot", "id": f"spot_deal:{id_}", **parties, **terms, **dates}


def named(prefix, numbers):
    return [{"action": "create", "id": f"{prefix}{number}", "name": f"Number {number}"} for number in numbers]


def write_rows(bos, type_, instruments):
    for row in batched(instruments, IN_A_ROW, strict=False):
        bos.add_row(type_, list(row))


def write_book(bos, size):
    """Write about so many instruments, a tenth of them deal sets, and return how many."""
    sets = range(max(size // (DEALS_IN_A_SET + 1), 1))
    for some in batched(sets, IN_A_ROW, strict=False):
        write_rows(bos, "dealSet", named("S", some))
        deals = range(some[0] * DEALS_IN_A_SET, (some[-1] + 1) * DEALS_IN_A_SET)
        write_rows(bos, "fxDeal", [spot(each, f"S{each // DEALS_IN_A_SET}", each) for each in deals])
    return len(sets) * (DEALS_IN_A_SET + 1)


def measure(at, size, parked, producer):
    with deployment(at, "treasury", DFO_KAFKA_PARTITIONS="1", **BOS_VARIABLES) as deployed:
        inbox = deployed.folder / "quantum"
        deployed.variables |= {
            "DFO_KAFKA_PRODUCER": producer,
            "DFO_TREASURY_START": "2024-01-01",
            "DFO_TREASURY_INPUTS": "bos-instruments",
            "DFO_TREASURY_STREAM": deployed.variables["DFO_TOPICS_BOS_INSTRUMENTS"],
            "DFO_QUANTUM_SHADOW_DIR": str(inbox),
            "DFO_QUANTUM_INTERVAL_SECONDS": "0.5",
        }
        settings, bos, quantum = Settings(deployed.variables), Bos(lambda: datetime.now(UTC)), Quantum(inbox)
        migrate_context(settings, "treasury", [deployed.variables["DFO_TOPICS_BOS_INSTRUMENTS"]])
        with open_publisher(settings) as publisher:
            write_rows(bos, "counterparty", named("C", range(CLIENTS)))
            write_rows(bos, "fxDeal", [spot(f"9{each:09}", f"missing-{each}", each) for each in range(parked)])
            send(publisher, messages_of(bos, settings))
            deployed.dfo("treasury", "service", "--once")
            written = write_book(bos, size)
            send(publisher, messages_of(bos, settings))
        seconds, cpu = to_files(deployed, inbox, written + CLIENTS)
        status = json.loads(deployed.dfo("treasury", "status", "--json").output)
        quantum.import_files()
    require(not (quantum.rejections or quantum.double_imports), "Quantum rejected a file or was sent a change twice")
    require(len(quantum.records) == len(quantum.imported) == written + CLIENTS, "not one record for each instrument")
    deals = {record: each for record, each in quantum.records.items() if record.startswith("FXDEAL")}
    require(all(each.fields["buyAmount"] == f"{record.split(':')[2]}.25" for record, each in deals.items()), "amounts")
    require(status["waiting"] == parked, "the parked instruments are not all still parked")
    return written / seconds, {f"{name}'s CPU, µs each": used / written * 1e6 for name, used in cpu.items()}


def to_files(deployed, inbox, lines):
    """Run the service and the gateway side by side until the files are complete. Start-up is counted."""
    options = {"env": deployed.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    started, found = time.perf_counter(), {}
    running = {name: psutil.Popen([DFO, "treasury", name], **options) for name in ("service", "gateway")}
    try:
        while sum(found.values()) < lines:
            for name, process in running.items():
                if process.poll() is not None:
                    sys.exit(f"The {name} failed:\n{process.stderr.read().decode()[-3000:]}")
            require(time.perf_counter() - started < 120 + lines / 500, "the files are still not complete")
            time.sleep(0.05)
            found |= {path: path.read_bytes().count(b"\n") for path in inbox.glob("*.qxt") if path not in found}
        return time.perf_counter() - started, {name: sum(each.cpu_times()[:2]) for name, each in running.items()}
    finally:
        for process in running.values():
            process.terminate()
            process.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instruments", type=int, nargs="*", default=[20_000, 200_000])
    parser.add_argument("--parked", type=int, default=100_000, help="the largest size is also run with these waiting")
    parser.add_argument("--producers", nargs="+", choices=PRODUCERS, default=PRODUCERS)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    loads = [*((size, 0) for size in given.instruments), (max(given.instruments), given.parked)]
    with servers() as at:
        cases = {
            f"{size:,}, {parked:,} parked, {producer}": partial(measure, at, size, parked, producer)
            for size, parked in loads
            for producer in given.producers
        }
        print_medians("instruments/s", cases, given.rounds)


if __name__ == "__main__":
    main()
