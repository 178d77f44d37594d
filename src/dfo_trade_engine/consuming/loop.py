"""Keeps a consumer up with its topics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Any

from dfo_trade_engine.consuming.consumer import Consumer
from dfo_trade_engine.consuming.decode import understand
from dfo_trade_engine.consuming.ports import ConsumerRepo, ConsumerTransaction, Source
from dfo_trade_engine.consuming.records import Record
from dfo_trade_engine.stages import OrderedMap, in_turn, through

_REPLAY_EVERY = timedelta(seconds=1)
_WAIT_IN_BACKLOG_SECONDS = 0.02
_SHORT_BATCHES_IN_BACKLOG = 20

type TimedWork[T: ConsumerTransaction] = Callable[[ConsumerRepo[T], Callable[[], bool], Callable[[], bool]], object]
"""It is given the repo, and two questions to ask: whether to stop, and whether the topics have been read to the end."""


def follow[T: ConsumerTransaction](
    consumer: Consumer[Any, T],
    source: Source,
    *,
    once: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
    after_batch: Callable[[], object] = lambda: None,
    timed: TimedWork[T] | None = None,
    batch_size: int = 5_000,
    wait_seconds: float = 0.2,
    reading_stage: OrderedMap = in_turn,
) -> None:
    """Consume until told to stop or, with `once`, to the end of the topics.

    `timed` and `after_batch` are also called after each wait that brought nothing, and `timed` once more at the
    end. After a `DfoError` it is safe to call this again with the same consumer and source. `reading_stage` is used
    only for a backlog, since it would delay a trickle.
    """
    replays = _Replays(consumer, timedelta() if once else _REPLAY_EVERY)
    backlog = _Backlog(batch_size)

    def batches() -> Iterator[tuple[Sequence[Record], Sequence[Record]]]:
        while not should_stop():
            replayed = replays.turn()
            # A stage that reads ahead holds the last records until the next poll returns.
            wait = 0 if replayed else min(wait_seconds, _WAIT_IN_BACKLOG_SECONDS) if backlog else wait_seconds
            records = source.poll(consumer.positions, batch_size, wait)
            backlog.note(len(records))
            yield records, records
            if once and not replayed and len(records) < batch_size and source.at_end():
                return

    try:
        for is_behind, run in groupby(batches(), lambda _: bool(backlog)):
            stage = reading_stage if is_behind else in_turn
            with closing(through(stage, partial(understand, consumer.readers), run)) as read:
                for records, understood in read:
                    consumer.consume(records, understood)
                    if timed:
                        # A stage that reads ahead may hold records that the source has returned.
                        timed(consumer.repo, should_stop, source.at_end if stage is in_turn else lambda: False)
                    after_batch()
        if timed and once and not should_stop():
            timed(consumer.repo, should_stop, lambda: True)
    except BaseException:
        source.rewind()
        raise


class _Backlog:
    """True from a batch that is at least a fifth full until a run of shorter ones."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size
        self._short_batches = _SHORT_BATCHES_IN_BACKLOG

    def note(self, size: int) -> None:
        self._short_batches = 0 if 5 * size >= self._batch_size else self._short_batches + 1

    def __bool__(self) -> bool:
        return self._short_batches < _SHORT_BATCHES_IN_BACKLOG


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
