"""Keeps a consumer up with its topics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from dfo_trade_engine.consuming.consumer import Consumer
from dfo_trade_engine.consuming.ports import Source
from dfo_trade_engine.consuming.records import Record
from dfo_trade_engine.consuming.understanding import understand
from dfo_trade_engine.stages import Stage, in_turn, through

_REPLAY_EVERY = timedelta(seconds=1)


def follow(
    consumer: Consumer[Any, Any],
    source: Source,
    *,
    once: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
    after_batch: Callable[[], object] = lambda: None,
    batch_size: int = 2_000,
    wait_seconds: float = 0.2,
    reading_stage: Stage = in_turn,
) -> None:
    """Consume until told to stop or, with `once`, to the end of the topics.

    `after_batch` is also called after each wait that brought nothing. After a `DfoError` it is safe to call
    this again with the same consumer and source.
    """
    replays = _Replays(consumer, timedelta() if once else _REPLAY_EVERY)

    def batches() -> Iterator[tuple[Sequence[Record], Sequence[Record]]]:
        busy = False
        while not should_stop():
            replayed = replays.turn()
            records = source.poll(consumer.positions, batch_size, 0 if busy or replayed else wait_seconds)
            yield records, records
            if once and not replayed and len(records) < batch_size and source.at_end():
                return
            # A stage that reads ahead holds these records until the next poll returns.
            busy = bool(records) and reading_stage is not in_turn

    try:
        with closing(through(reading_stage, partial(understand, consumer.readers), batches())) as read:
            for records, understood in read:
                consumer.consume(records, understood)
                after_batch()
    except BaseException:
        source.rewind()
        raise


class _Replays:
    """Looks for held messages that are due: now and then, and again at once while it finds any."""

    def __init__(self, consumer: Consumer[Any, Any], every: timedelta) -> None:
        self._consumer = consumer
        self._every = every
        self._found_none_at: datetime | None = None

    def turn(self) -> int:
        now = self._consumer.clock()
        if self._found_none_at and abs(now - self._found_none_at) < self._every:
            return 0
        replayed = self._consumer.replay_due()
        self._found_none_at = None if replayed else now
        return replayed
