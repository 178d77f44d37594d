import random
from contextlib import contextmanager, suppress
from decimal import Decimal

import pytest
from attrs import evolve

from dfo_sandbox.arm import FIRM_LEI
from dfo_trade_engine.regulatory.domain.identifiers import trn_of
from dfo_trade_engine.testing.trades import an_option
from tests.proof.regulatory.market_open import simulate
from tests.unit.regulatory.rig import Rig

LIMIT = 6


def test_at_the_open_the_limit_holds_and_nothing_is_late_that_it_allows():
    result = simulate(2_000, limit=30, step=3)
    assert (result.live, result.busiest_minute, result.late, result.unavoidable) == (2_000, 30, 0, 0)
    assert result.slowest_seconds > 300, "The limit should have made a backlog."


def test_in_an_overload_the_late_do_not_make_the_others_late():
    result = simulate(1_000, limit=8, step=3)
    assert result.busiest_minute == 8
    assert 0 < result.unavoidable <= result.late <= 1.15 * result.unavoidable


class KilledError(BaseException):
    pass


class Chaos:
    """Kills the process around any commit or call, and lets a rival work, or the call come late, in mid-send."""

    def __init__(self, rig, dice):
        self.rig, self.dice, self.rate = rig, dice, 0.08
        work = rig.repo.work

        @contextmanager
        def mortal_work():
            with work() as state:
                yield state
                self.maybe_die()
            self.maybe_die()

        rig.repo.work = mortal_work

    def maybe_die(self):
        if self.dice.random() < self.rate:
            raise KilledError

    def submit(self, file):
        self.maybe_die()
        if self.dice.random() < self.rate:
            self.rig.run(40)
        advice = self.rig.arm.submit(file)
        self.maybe_die()
        return advice

    def advice_on(self, file_id):
        advice = self.rig.arm.advice_on(file_id)
        if self.dice.random() < self.rate:
            self.rig.run(20)
        return advice


@pytest.mark.parametrize("seed", range(30))
def test_through_kills_lost_replies_outages_and_replays_each_trade_ends_with_one_right_report(seed):
    dice, rig = random.Random(seed), Rig(reports_per_minute=LIMIT)
    chaos = Chaos(rig, dice)
    for _ in range(150):
        rig.sender = evolve(rig.sender, arm=chaos)
        rig.arm.down, rig.arm.drops_replies, rig.reference.down = (dice.random() < 0.15 for _ in range(3))
        key, premium = f"T{dice.randrange(8)}", evolve(an_option().premium, amount=Decimal(dice.randint(1, 4) * 250))
        changes = {"product": an_option(premium=premium), "status": dice.choice(["active"] * 3 + ["deleted"])}
        try:
            if dice.random() < 0.4:
                (rig.amend if key in rig.events else rig.book)(key, **changes)
            rig.run(10)
        except KilledError:
            rig.restart()
            with suppress(KilledError):
                rig.replay()
    chaos.rate, rig.arm.down, rig.arm.drops_replies, rig.reference.down = 0, False, False, False
    rig.replay()
    rig.run(900)
    expected = {
        FIRM_LEI + trn_of("ICE", key): event.product.premium.amount / 250_000
        for key, event in rig.events.items()
        if event.status == "active"
    }
    assert {name: report.price[0] for name, report in rig.arm.live.items()} == expected
    assert rig.reconcile().trades.keys() <= {"reported", "cancelled", "excluded"}
    files = {file.id: file for _, file in rig.arm.receipts}.values()
    actions = [(each.trn, each.revision, bool(each.report)) for file in files for each in file.messages]
    assert len(actions) == len(set(actions))
