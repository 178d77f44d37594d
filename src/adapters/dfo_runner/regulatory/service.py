"""Runs intake, enrichment, sending and asking side by side, so that none waits for another's slow call."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

from attrs import Factory, frozen

from dfo_runner.consuming import ConsumerService
from dfo_runner.looping import keep_running
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.regulatory.accounting import update_alerts
from dfo_trade_engine.regulatory.domain.records import State
from dfo_trade_engine.regulatory.enriching import Enricher
from dfo_trade_engine.regulatory.sender import ARM_FAILING, BAD_FEEDBACK, ArmSender

_IDLE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 15


@frozen(kw_only=True)
class ReportingService:
    consuming: ConsumerService
    enricher: Enricher
    sender: ArmSender | None
    """None in shadow mode."""
    check: Callable[[], object]
    news: Event
    """Set when reference data has come or changed."""
    waiting: Event
    """Set when a trade is left waiting for a look-up, which may end before the trade is committed."""
    _queued: Event = Factory(Event)

    def run(self, stop: Event) -> None:
        """Work until `stop` is set, waiting out outages. If any part ends with an error, they all end."""
        self.check()
        loops = [partial(_repeat, lambda _: self._enrich(), self.news, stop)]
        if sender := self.sender:
            send = partial(_send, sender)
            # The second sender is never woken. It finds work only in a backlog, or while the first awaits a slow reply.
            loops += [partial(_repeat, send, wake, stop) for wake in (self._queued, Event())]
            loops.append(partial(_repeat, lambda _: sender.ask(), Event(), stop))
        with ThreadPoolExecutor(len(loops), "dfo-regulatory") as threads:
            running = [threads.submit(loop) for loop in loops]
            for each in running:
                each.add_done_callback(lambda _: stop.set())
            try:
                self.consuming.run(stop=stop, after_batch=self._waker())
            finally:
                stop.set()
        for each in running:
            each.result()

    def run_once(self, stop: Event) -> None:
        """Read to the end of the topics, and then work until all that is left waits for a person or for the ARM."""
        self.check()
        self.consuming.run(once=True, stop=stop)
        busy: list[State] = ["enriching", "queued", "in-doubt"] if self.sender else ["enriching"]
        moved = time.monotonic()
        while not stop.is_set():
            self.news.clear()
            if self.turn():
                moved = time.monotonic()
                continue
            with self.enricher.context.repo.reading() as state:
                if not state.cases.counts(busy):
                    return
                troubles = [alert for alert in state.alerts.all() if alert.kind in (ARM_FAILING, BAD_FEEDBACK)]
            if self.sender and troubles and time.monotonic() - moved > _LONGEST_PAUSE_SECONDS:
                raise DfoError(troubles[0].message)
            self.news.wait(0.1)

    def turn(self) -> int:
        """Do one step of each kind of work but intake, on this thread. Return 0 if nothing was assessed or sent."""
        if self.sender:
            self.sender.ask()
        return self._enrich() + (self.sender.send() if self.sender else 0)

    def _enrich(self) -> int:
        if assessed := self.enricher.turn():
            self._queued.set()
        update_alerts(self.enricher.context)
        return assessed

    def _waker(self) -> Callable[[], None]:
        tally, handled = self.consuming.consumer.tally, 0

        def wake() -> None:
            nonlocal handled
            if tally.handled != handled:
                handled = tally.handled
                self._queued.set()
            if self.waiting.is_set():
                self.waiting.clear()
                self.news.set()

        return wake


def _send(sender: ArmSender, was_woken: bool) -> int:
    return sender.send() if was_woken or sender.has_work() else 0


def _repeat(work: Callable[[bool], int], wake: Event, stop: Event) -> None:
    def until_stopped() -> None:
        while not stop.is_set():
            was_woken = wake.is_set()
            wake.clear()
            if not work(was_woken):
                wake.wait(_IDLE_SECONDS)

    keep_running(until_stopped, _LONGEST_PAUSE_SECONDS, stop)
