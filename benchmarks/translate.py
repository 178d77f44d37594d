"""Times `dfo translate --once` over a topic of sandbox legs: `python -m benchmarks.translate [EVENTS]`."""

import argparse
import json
import time

from benchmarks.rig import deployment, require, sandbox, servers
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.trades import TradeSettings, translate_ice


def essence_of_update(value):
    event = json.loads(value)
    terms = event["ice"]["instrument"]
    return event["idempotencyKey"], event["lastUpdateTime"], terms["notional"], terms["deliveryDate"]


def essence_of_trade(value):
    event = json.loads(value)
    terms = event["product"]
    return event["idempotencyKey"], event["lastUpdateTime"], terms["notional"]["amount"], terms["valueDate"]


def pure_microseconds(updates):
    settings, started = TradeSettings(), time.process_time()
    for value in updates:
        encode(translate_ice(decode(value, IceTradeUpdate), settings))
    return (time.process_time() - started) / len(updates) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, nargs="?", default=200_000, help="legs, of which 1%% give no event")
    legs = parser.parse_args().events
    with servers() as at, deployment(at, "trades") as deployed:
        with sandbox(legs, seed=1) as ice:
            deployed.variables |= ice | {"DFO_TRADES_STREAM": deployed.variables["DFO_TOPICS_TRADE_UPDATES"]}
            deployed.dfo("poll")
        timing = deployed.dfo("translate", "--once")
        updates = [each.value() for each in deployed.messages("DFO_TOPICS_ICE_TRADE_UPDATES")]
        trades = [essence_of_trade(each.value()) for each in deployed.messages("DFO_TOPICS_TRADE_UPDATES")]
    require(trades and sorted(trades) == sorted(map(essence_of_update, updates)), "not one trade for each update")
    print(f"{len(trades):,} events in {timing.seconds:.1f} s: {len(trades) / timing.seconds:,.0f} events/s")
    print(f"Peak memory {timing.megabytes:.0f} MB. CPU for each event: {timing.cpu_seconds / len(trades) * 1e6:.0f} µs")
    print(f"Decoding, translating and encoding alone: {pure_microseconds(updates):.0f} µs")


if __name__ == "__main__":
    main()
