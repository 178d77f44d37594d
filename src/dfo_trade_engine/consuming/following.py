"""Keeps a consumer up with its topics."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from dfo_trade_engine.consuming.consumer import Consumer
from dfo_trade_engine.consuming.ports import Source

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
) -> None:
    """Consume until told to stop or, with `once`, to the end of the topics.

    `after_batch` is also called after each wait that brought nothing. After a `DfoError` it is safe to call
    this again with the same consumer and source.
    """
    replayed_at = None
    while not should_stop():
        now = consumer.clock()
        replayed = 0
        if once or replayed_at is None or abs(now - replayed_at) >= _REPLAY_EVERY:
            replayed = consumer.replay_due()
            replayed_at = None if replayed else now
        records = source.poll(consumer.positions, batch_size, 0 if replayed else wait_seconds)
        try:
            consumer.consume(records)
        except BaseException:
            source.rewind()
            raise
        finished = once and not replayed and len(records) < batch_size and source.at_end()
        after_batch()
        if finished:
            return
