"""Times `dfo translate --once` over a topic of sandbox legs: `python -m benchmarks.translate [LEGS ...]`."""

import argparse
from contextlib import ExitStack
from functools import partial

from msgspec.json import decode

from benchmarks.rig import PRODUCERS, deployment, print_medians, require, sandbox, servers

UPDATES = "DFO_TOPICS_ICE_TRADE_UPDATES"


def essence_of_update(value):
    event = decode(value)
    terms = event["ice"]["instrument"]
    return event["idempotencyKey"], event["lastUpdateTime"], terms["notional"], terms["deliveryDate"]


def essence_of_trade(value):
    event = decode(value)
    terms = event["product"]
    return event["idempotencyKey"], event["lastUpdateTime"], terms["notional"]["amount"], terms["valueDate"]


def measure(at, topic, expected, producer):
    with deployment(at, "trades", DFO_KAFKA_PRODUCER=producer) as deployed:
        deployed.variables |= {UPDATES: topic, "DFO_TRADES_STREAM": deployed.variables["DFO_TOPICS_TRADE_UPDATES"]}
        timing = deployed.dfo("translate", "--once")
        trades = sorted(essence_of_trade(each.value()) for each in deployed.messages("DFO_TOPICS_TRADE_UPDATES"))
    require(trades and trades == expected, "not one trade for each update")
    cpu = timing.cpu_seconds / len(trades) * 1e6
    return len(trades) / timing.seconds, {"own CPU, µs each": cpu, "peak MB": timing.megabytes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("legs", type=int, nargs="*", default=[50_000, 500_000], help="1%% of them give no event")
    parser.add_argument("--rounds", type=int, default=3)
    given, cases = parser.parse_args(), {}
    with servers() as at, ExitStack() as feeds:
        for seed, legs in enumerate(given.legs, 3):
            with sandbox(legs, seed=seed) as ice:
                feed = feeds.enter_context(deployment(at, **ice))
                feed.dfo("poll")
            expected = sorted(essence_of_update(each.value()) for each in feed.messages(UPDATES))
            for producer in PRODUCERS:
                cases[f"{len(expected):,}, {producer}"] = partial(
                    measure, at, feed.variables[UPDATES], expected, producer
                )
        print_medians("events/s", cases, given.rounds)


if __name__ == "__main__":
    main()
