"""Runs a consumer, with its outbox relayed on a second thread."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

from attrs import frozen

from dfo_runner.looping import keep_running
from dfo_runner.monitoring.health import Health
from dfo_trade_engine.consuming import Consumer, follow
from dfo_trade_engine.consuming.consumer import Tally
from dfo_trade_engine.consuming.ports import Source
from dfo_trade_engine.delivery.duty import RelayDuty
from dfo_trade_engine.stages import OrderedMap, in_turn

_LONGEST_PAUSE_SECONDS = 15


@frozen(kw_only=True)
class ConsumerService:
    consumer: Consumer[Any, Any]
    source: Source
    duty: RelayDuty | None
    check: Callable[[], object]
    """Raises unless the database is ready."""
    monitoring: Callable[[], AbstractContextManager[Health]]
    """Serves the metrics and health endpoints while the consumer runs until stopped."""
    reading_stage: OrderedMap = in_turn

    def run(
        self,
        *,
        once: bool = False,
        stop: threading.Event | None = None,
        after_batch: Callable[[], object] = lambda: None,
    ) -> Tally:
        """Consume until `stop` is set, waiting out every `DfoError` but a `SettingsError`.

        With `once`, stop at the end of the topics, or raise at the first failure. `after_batch` is for timed
        work: it is called several times a second, even when nothing arrives.
        """
        stopping = stop or threading.Event()
        if once:
            self._follow(once, stopping, after_batch)
        else:
            with self.monitoring() as health:
                keep_running(lambda: self._turn(health, stopping, after_batch), _LONGEST_PAUSE_SECONDS, stopping)
        return self.consumer.tally

    def _turn(self, health: Health, stop: threading.Event, after_batch: Callable[[], object]) -> None:
        def note_batch() -> None:
            after_batch()
            health.succeeded()

        with health.turn():
            self._follow(False, stop, note_batch)

    def _follow(self, once: bool, stop: threading.Event, after_batch: Callable[[], object]) -> None:
        self.check()
        turns: deque[Future[int]] = deque()
        with ThreadPoolExecutor(1, "dfo-relay") as relay:

            def between_batches() -> None:
                after_batch()
                while turns and turns[0].done():
                    turns.popleft().result()
                # One turn at work and one waiting, which will see whatever this batch appended.
                if self.duty and len(turns) < 2:
                    turns.append(relay.submit(self.duty.turn, stop.is_set))

            follow(
                self.consumer,
                self.source,
                once=once,
                should_stop=stop.is_set,
                after_batch=between_batches,
                reading_stage=self.reading_stage,
            )
        for turn in turns:
            turn.result()
        if once and self.duty:
            self.duty.see_through(stop.wait)
