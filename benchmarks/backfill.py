"""A first poll of a whole book into Kafka, side by side with the alternatives: `python -m benchmarks.backfill`."""

import argparse
import hashlib
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.rig import DFO, deployment, require, sandbox, servers

PEERS = Path(__file__).with_name("peers")
PYTHON = PEERS.parents[1] / ".cache/peers/bin/python"
NO_TELEMETRY = {"RUNTIME__DLTHUB_TELEMETRY": "false"}


def _peer(script, *arguments):
    return [PYTHON, PEERS / f"with_{script}.py", *arguments], NO_TELEMETRY


CONTENDERS = {
    "dfo": ([DFO, "poll"], {}),
    "dfo, confluent producer": ([DFO, "poll"], {"DFO_KAFKA_PRODUCER": "confluent"}),
    "Quix Streams": _peer("quix"),
    "Singer SDK": _peer("singer"),
    "dlt": _peer("dlt"),
    "Quix Streams, stateless": _peer("quix", "--stateless"),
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


def race(names, legs, rounds, seed):
    timings, outputs = defaultdict(list), set()
    with servers() as at, sandbox(legs, seed=seed) as ice:
        for round_ in range(rounds):
            for name in names:
                command, variables = CONTENDERS[name]
                with deployment(at, **ice, **variables) as deployed:
                    timings[name].append(deployed.run(*command))
                    if round_ == 0 and "stateless" not in name:
                        deployed.run(*command)  # Must add nothing.
                    outputs.add(output := published(deployed))
                require(output[0] == legs, f"{name} sent {output[0]} messages for {legs} legs")
                require(len(outputs) == 1, f"{name} sent other events than the rest")
                print(f"round {round_ + 1}: {name}: {timings[name][-1].seconds:.2f} s", flush=True)
    return timings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--legs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    options = parser.parse_args()
    timings = race(options.only, options.legs, options.rounds, options.seed)
    first = median(timing.seconds for timing in timings[options.only[0]])
    print(f"\n| | legs/s | range | own CPU, µs a leg | peak MB | speed of {options.only[0]} |\n{'|---' * 6}|")
    for name, runs in timings.items():
        rates = sorted(options.legs / run.seconds for run in runs)
        cpu = median(run.cpu_seconds for run in runs) / options.legs * 1e6
        print(
            f"| {name} | {median(rates):,.0f} | {rates[0]:,.0f} to {rates[-1]:,.0f} | {cpu:.0f} "
            f"| {max(run.megabytes for run in runs):.0f} | {median(run.seconds for run in runs) / first:.2f}x |"
        )


if __name__ == "__main__":
    main()
