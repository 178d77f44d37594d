"""However BOS's topics interleave and repeat, and whenever owners change, Quantum ends up with BOS's books."""

from collections import Counter
from random import Random

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from dfo_sandbox.bos import differences, instruments, sums
from dfo_trade_engine.events.instrument import CREATION_ORDER
from tests.properties.profiles import scaled
from tests.system.treasury.pipeline import BUILT, SUMS, open_pipeline

STEPS = ("work", "work", "serialise", "read", "read", "read", "repeat", "switch")


def play(pipeline, step, random, pace):
    if step == "work":
        for _ in range(random.randint(1, 8)):
            pipeline.bos.do_something(random)
            pipeline.stream()
    elif step == "serialise":
        pipeline.bos.serialise()
        pipeline.stream()
    elif step == "read":
        # Each topic keeps its pace, so that some fall far behind.
        queues = pipeline.unread(lambda topic: random.random() < Random(f"{pace}{topic}").random())
        random.shuffle(queues)
        pipeline.deliver(queues, random.choice((1, 3, None)))
    elif step == "repeat" and pipeline.past:
        for message in pipeline.past[random.randrange(len(pipeline.past)) :][:10]:
            pipeline.publish(*message)
    elif step == "switch":
        pipeline.switch(
            random.sample(BUILT, random.randint(1, len(BUILT))), random.choice(("bos", "service", "service"))
        )


@settings(max_examples=scaled(12), phases=[Phase.explicit, Phase.generate])
@example(seed=375, pace=375)
@given(seed=st.integers(0, 2**32), pace=st.integers(0, 999))
def test_quantum_ends_with_the_books_of_bos_and_rejects_nothing(tmp_path_factory, seed, pace):
    random = Random(seed)
    with open_pipeline(tmp_path_factory, DFO_TREASURY_WAIT_HOURS="1000") as pipeline:
        pipeline.switch(SUMS, "service")
        for step in random.choices(STEPS, k=60):
            play(pipeline, step, random, pace)
            pipeline.clock.advance(minutes=random.randrange(60))
        pipeline.bos.serialise()
        pipeline.stream()
        while queues := pipeline.unread():
            pipeline.deliver(random.sample(queues, (len(queues) + 1) // 2))
        pipeline.clock.advance(days=1)
        pipeline.catch_up()
        pipeline.import_output(repeated=slice(pace % 5, pace % 50))

        assert differences(instruments(pipeline.bos) | sums(pipeline.bos), pipeline.quantum) == []
        # A sum alone may empty and fill again.
        rows = [each for each in pipeline.instruments() if each.type in CREATION_ORDER]
        creations = Counter(each.record for each in rows if each.action == "create")
        assert [record for record, times in creations.items() if times > 1] == []
        status = pipeline.status()
        assert (status.waiting, status.overdue, status.unreadable) == (0, 0, 0)
