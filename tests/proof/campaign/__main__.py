"""Plays a round with no faults and then rounds full of them, on servers of its own, and prints the totals."""

import sys
import time
from collections import Counter
from contextlib import ExitStack

import click

from tests.proof.campaign.faults import Harm
from tests.proof.campaign.feed import play
from tests.proof.campaign.rig import Rig
from tests.proof.checker import Kind
from tools.services import ServiceUnavailableError

_KILLS_A_ROUND = 67
_OTHER_HARMS = {Harm.PAUSE: 4, Harm.BROKER: 1, Harm.DATABASE: 2, Harm.POOLER: 1}


@click.command(help=__doc__)
@click.option("--kills", type=click.IntRange(min=0), default=200, show_default=True, help="How many pollers to kill.")
@click.option("--first", default=0, show_default=True, help="The seed of the round with no faults. Each adds one.")
def main(kills: int, first: int) -> None:
    shares = [min(_KILLS_A_ROUND, kills - done) for done in range(0, kills, _KILLS_A_ROUND)]
    rounds = [{}, *({Harm.KILL: share, **_OTHER_HARMS} for share in shares)]
    began, totals, failed = time.monotonic(), Counter(), 0
    with ExitStack() as servers:
        try:
            rig = Rig.started_by(servers.enter_context)
        except ServiceUnavailableError as error:
            sys.exit(str(error))
        for seed, harms in enumerate(rounds, first):
            outcome = play(rig, seed, harms)
            totals.update(outcome.tally)
            failed += bool(outcome.failure)
            passed = f"Seed {seed} passed, with {sum(harms.values())} faults, at {time.monotonic() - began:.0f} s."
            print(outcome.failure or passed, flush=True)
    for what in sorted(totals.keys() - set(Kind)):
        print(f"{totals[what]:>12,}  {what}")
    print(f"\n{len(rounds)} rounds in {time.monotonic() - began:.0f} s, of which {failed} failed")
    print(", ".join(f"{totals[kind]} {kind}" for kind in Kind))
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
