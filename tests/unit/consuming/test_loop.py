from collections import deque
from itertools import count

from dfo_trade_engine.consuming import follow
from tests.unit.consuming.rig import Rig

BACKLOG = " ".join(f"a{version}" for version in range(1, 31))


class WatchedStage:
    """Reads two batches ahead, as a stage with a thread does."""

    def __init__(self):
        self.steps = []

    def __call__(self, work, batches):
        self.steps.append("begun")
        ahead = deque()
        for batch in batches:
            ahead.append(work(batch))
            if len(ahead) > 2:
                yield ahead.popleft()
        yield from ahead
        self.steps.append("ended")


def test_trickle_never_goes_through_the_reading_stage():
    rig, stage = Rig(), WatchedStage()
    rig.send("a1")
    rig.run(batch_size=10, reading_stage=stage)
    assert (rig.handled, stage.steps) == ("a1", [])


def test_reading_stage_ends_with_the_backlog_and_nothing_is_lost_or_out_of_order():
    rig, stage, turns = Rig(), WatchedStage(), count()

    def trickle():
        if (turn := next(turns)) % 2:
            rig.send(f"b{turn // 2}")

    rig.send(BACKLOG)
    follow(
        rig.consumer,
        rig.source,
        should_stop=lambda: "b29" in rig.handled,
        after_batch=trickle,
        batch_size=10,
        reading_stage=stage,
    )
    assert stage.steps == ["begun", "ended"]
    assert rig.handled == " ".join([BACKLOG, *(f"b{version}" for version in range(30))])
