"""Times every other command and the library on books of several sizes: `python -m benchmarks.commands [LEGS...]`."""

import argparse
import time
from collections import defaultdict
from datetime import UTC, datetime
from statistics import median
from zoneinfo import ZoneInfo

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink

from benchmarks.rig import deployment, print_table, require, sandbox, servers
from dfo_sandbox.ice import generate_book
from dfo_trade_engine import Counterparty, Directory, MappedLeg, MappingSettings, map_leg, read_legs
from tools.services import free_port, fresh_database

SEED = 2


def valid_among(legs):
    return legs - round(legs * 0.01)


def mapping_rate(size, repeats):
    book = generate_book(size, seed=SEED)
    legs = read_legs(b"\n".join(book.bodies(book.leg_ids()).values()))
    directory = Directory(Counterparty(each.name, each.external_id, each.type) for each in book.counterparties())
    settings, now, rates = MappingSettings(timezone=ZoneInfo("UTC")), datetime.now(UTC), []
    for _ in range(repeats):
        started = time.perf_counter()
        valid = sum(isinstance(map_leg(leg, directory, settings, now=now), MappedLeg) for leg in legs)
        rates.append(len(legs) / (time.perf_counter() - started))
        require(valid == len(legs), "a valid leg was rejected")
    return median(rates)


def slow_ice_rate(at, legs):
    with sandbox(legs, seed=SEED, latency=0.1) as ice, deployment(at, **ice) as deployed:
        timing = deployed.dfo("poll")
    require(f"{valid_among(legs):,} published" in timing.output, timing.output)
    return legs / timing.seconds


def time_commands(at, legs, repeats, mail):
    """Yield the name and the timing of each command, on one deployment."""
    with sandbox(legs, seed=SEED) as ice, deployment(at, **ice, **mail) as deployed:

        def checked(*arguments, says=""):
            timing = deployed.dfo(*arguments)
            require(says in timing.output, f"dfo {arguments[0]} said {timing.output[:300]}")
            return timing

        def typical(*arguments, says=""):
            return sorted(checked(*arguments, says=says) for _ in range(repeats))[repeats // 2]

        yield "first `poll`", checked("poll", says=f"{valid_among(legs):,} published")
        yield "idle `poll`", typical("poll", "--json", says='"published":0')
        yield "`--help`", typical("--help", says="poll")
        yield "`status`", typical("status")
        id_ = next(deployed.messages("DFO_TOPICS_ICE_TRADE_UPDATES")).key().decode()
        yield "`show`", typical("show", id_, says=id_)
        yield "`failures`", typical("failures")
        yield "`report`", checked("report")
        yield "`check`", deployed.dfo("check", statuses=(0, 1))
        yield "`notify --once`", checked("notify", "--once")
        yield "`reconcile`", checked("reconcile", "--json", says='"published":0')
        with fresh_database(at.postgres) as empty:
            deployed.variables["DFO_DATABASE_URL"] = empty
            deployed.dfo("migrate")
            yield "`restore`", checked("restore", says=f"{valid_among(legs):,}")
            yield "`republish`", checked("republish", says=f"{legs:,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--mapped", type=int, default=20_000, help="legs given to map_leg")
    parser.add_argument("--slow", type=int, default=100_000, help="legs polled from an ICE that answers in 100 ms")
    parser.add_argument("--repeats", type=int, default=5, help="runs of map_leg and of each quick command")
    given, table = parser.parse_args(), defaultdict(dict)
    print(f"`map_leg`: {mapping_rate(given.mapped, given.repeats):,.0f} legs/s", flush=True)
    smtp = Controller(Sink(), hostname="127.0.0.1", port=free_port())
    mail = {
        "DFO_SMTP_HOST": smtp.hostname,
        "DFO_SMTP_PORT": str(smtp.port),
        "DFO_SMTP_SECURITY": "none",
        "DFO_SMTP_SENDER": "feed@example.com",
        "DFO_NOTIFY_TO": "support@example.com",
        "DFO_NOTIFY_GRACE_SECONDS": "0",
    }
    smtp.start()
    with servers() as at:
        print(f"First `poll` with ICE answering in 100 ms: {slow_ice_rate(at, given.slow):,.0f} legs/s", flush=True)
        for legs in given.sizes:
            for name, timing in time_commands(at, legs, given.repeats, mail):
                # Memory is sampled too seldom to catch the peak of a short run.
                memory = f", {timing.megabytes:.0f} MB" if timing.seconds > 1.5 else ""
                cell = table[name][f"{legs:,} legs"] = f"{timing.seconds:.2f} s{memory}"
                print(f"{legs:,} legs: {name}: {cell}", flush=True)
    smtp.stop()
    print_table("`dfo`", table)


if __name__ == "__main__":
    main()
