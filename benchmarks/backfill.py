"""A first poll of a whole book into Kafka, side by side with the alternatives: `python -m benchmarks.backfill`."""

import argparse
import hashlib
from functools import partial
from pathlib import Path

from benchmarks.rig import DFO, deployment, print_medians, require, sandbox, servers

PEERS = Path(__file__).with_name("peers")
PYTHON = PEERS.parents[1] / ".cache/peers/bin/python"
NO_TELEMETRY = {"RUNTIME__DLTHUB_TELEMETRY": "false"}


def _peer(script, *arguments):
    return [PYTHON, PEERS / f"with_{script}.py", *arguments], NO_TELEMETRY


CONTENDERS = {
    "dfo": ([DFO, "poll"], {}),
    "dfo, confluent producer": ([DFO, "poll"], {"DFO_KAFKA_PRODUCER": "confluent"}),
    "Singer SDK": _peer("singer"),
    "dlt": _peer("dlt"),
    "Singer SDK, stateless": _peer("singer", "--stateless"),
    "dlt, stateless": _peer("dlt", "--stateless"),
    "confluent-kafka script, stateless": _peer("confluent", "--stateless"),
    "plain kafka-python script, stateless": _peer("kafka_python", "--stateless"),
}


def published(deployed):
    """Return the number of messages, and a digest of every update and of which legs failed."""
    updates = [hashlib.sha256(each.value()).digest() for each in deployed.messages("DFO_TOPICS_ICE_TRADE_UPDATES")]
    failures = [each.key() for each in deployed.messages("DFO_TOPICS_ICE_TRADE_FAILURES")]
    return len(updates) + len(failures), hashlib.sha256(b" ".join(sorted(updates + failures))).digest()


def measure(at, ice, legs, outputs, name):
    """`outputs` holds what each contender that has run so far published."""
    command, variables = CONTENDERS[name]
    with deployment(at, **ice, **variables) as deployed:
        timing = deployed.run(*command)
        if name not in outputs and "--stateless" not in command:
            deployed.run(*command)  # Must add nothing.
        count, digest = published(deployed)
    require(count == legs, f"{name} sent {count} messages for {legs} legs")
    require(all(digest == other for other in outputs.values()), f"{name} sent other events than the rest")
    outputs[name] = digest
    return legs / timing.seconds, {"own CPU, µs a leg": timing.cpu_seconds / legs * 1e6, "peak MB": timing.megabytes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--legs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    given, outputs = parser.parse_args(), {}
    with servers() as at, sandbox(given.legs, seed=given.seed) as ice:
        cases = {name: partial(measure, at, ice, given.legs, outputs, name) for name in given.only}
        print_medians("legs/s", cases, given.rounds, compare=True)


if __name__ == "__main__":
    main()
