"""A day of which 55% comes in the first half hour: `python -m tests.proof.regulatory.market_open [TRADES]`."""

import heapq
import random
import sys
from collections import deque
from datetime import date, timedelta
from itertools import count
from typing import NamedTuple

from dfo_trade_engine.events.trade_update import Counterparty, Execution
from dfo_trade_engine.testing.trades import an_option
from tests.unit.regulatory.rig import START, Rig

OPEN, DAY, ALLOWED, MINUTE = 1_800, 8 * 3_600, 900, 60
LOOK_UPS_AT_ONCE = 32


class Result(NamedTuple):
    live: int
    busiest_minute: int
    late: int
    unavoidable: int
    slowest_seconds: float


class SlowPool:
    """Each look-up takes up to 8 seconds of the fake clock, and one in fifty takes a minute and a half."""

    def __init__(self, clock, dice, threads):
        self._clock, self._dice = clock, dice
        self._free_at, self._jobs, self._order = [START] * threads, [], count()

    def __call__(self, job):
        seconds = 90 if self._dice.random() < 0.02 else self._dice.uniform(0.5, 8)
        done = max(self._free_at[0], self._clock()) + timedelta(seconds=seconds)
        heapq.heapreplace(self._free_at, done)
        heapq.heappush(self._jobs, (done, next(self._order), job))

    def finish_due(self):
        while self._jobs and self._jobs[0][0] <= self._clock():
            heapq.heappop(self._jobs)[2]()


def fewest_late(executions, limit):
    """What a perfect sender, with instant reference data, must let be late."""
    slots, late = deque([0.0] * limit), 0
    for executed in executions:
        if (sent := max(executed, slots[0])) > executed + ALLOWED:
            late += 1
        else:
            slots.popleft()
            slots.append(sent + MINUTE)
    return late


def simulate(trades, limit, step=1):
    dice, rig = random.Random(1), Rig(reports_per_minute=limit)
    pools = [SlowPool(rig.clock, dice, threads) for threads in (LOOK_UPS_AT_ONCE, 4)]
    rig.cache.spawn, rig.cache.spawn_refresh = pools
    rush = trades * 55 // 100
    times = sorted(dice.uniform(0, OPEN) if n < rush else dice.uniform(OPEN, DAY) for n in range(trades))
    coming, elapsed = deque(enumerate(times)), 0
    while len(rig.arm.live) < trades and elapsed < 2 * DAY:
        seconds = step if elapsed < OPEN + 2 * ALLOWED else 60 * step
        elapsed += seconds
        rig.clock.advance(seconds=seconds)
        arrived = [coming.popleft() for _ in range(len(coming)) if coming[0][1] <= elapsed]
        rig.publish(*(a_trade(rig, dice, *each) for each in arrived))
        for pool in pools:
            pool.finish_due()
        rig.turn()
    sent = [(at, message.report) for at, file in rig.arm.receipts for message in file.messages]
    waits = [(at - report.execution_time).total_seconds() for at, report in sent]
    late = sum(wait > ALLOWED for wait in waits)
    assert len(sent) == trades and rig.status().counters["sent-late-internal"] == late
    return Result(
        len(rig.arm.live), busiest_minute([at for at, _ in sent]), late, fewest_late(times, limit), max(waits)
    )


def a_trade(rig, dice, number, executed):
    return rig.a_trade(
        f"EBFX{number:08}001",
        counterparty=Counterparty(role="client", id=f"EBPCLI{dice.randrange(1_000)}"),
        execution=Execution(time=START + timedelta(seconds=executed), trader=f"FXO-{dice.randrange(20)}"),
        product=an_option(expiry_date=date(2025, 4, 1) + timedelta(days=dice.randrange(365))),
    )


def busiest_minute(moments):
    window, most = deque(), 0
    for moment in moments:
        window.append(moment)
        while (moment - window[0]).total_seconds() > MINUTE:
            window.popleft()
        most = max(most, len(window))
    return most


def main():
    trades = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    limit = trades * 14 // 1_000
    result = simulate(trades, limit)
    print(f"{trades:,} trades, {limit} a minute: {result}")
    if result.busiest_minute > limit or result.late > result.unavoidable:
        sys.exit("The limit was exceeded, or a report was late that need not have been.")


if __name__ == "__main__":
    main()
