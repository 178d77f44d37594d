"""Of the processes that append to one outbox, whichever holds the lease relays for all."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from datetime import datetime, timedelta

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.delivery.binding import verify
from dfo_trade_engine.delivery.errors import LeaseHeldError, LeaseLostError, OutOfStepError
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.ports import EventPublisher, StreamRepo
from dfo_trade_engine.delivery.relay import Relay

_TRY_LEASE_EVERY = timedelta(seconds=2)
_CHECK_SECONDS = 0.2


class RelayDuty:
    """Keeps the lease from one turn to the next, since each new holder has to claim the destination anew."""

    def __init__(
        self, repo: StreamRepo, publisher: EventPublisher, topics: Collection[str], clock: Clock, command: str
    ) -> None:
        self._repo = repo
        self._publisher = publisher
        self._topics = topics
        self._clock = clock
        self._command = command
        self._holding = ExitStack()
        self._relay: Relay | None = None
        self._refused_at: datetime | None = None
        self._out_of_step: str | None = None

    def turn(self, should_stop: Callable[[], bool] = lambda: False) -> int:
        """Deliver the outbox if the lease is ours or can be had. Return the number of messages."""
        try:
            self._relay = self._relay or self._take_lease()
            delivered = self._relay.drain(should_stop) if self._relay else 0
        except BaseException as error:
            self.close()
            if isinstance(error, OutOfStepError):
                self._out_of_step = str(error)
            if not isinstance(error, LeaseLostError):
                raise
            return 0
        self._out_of_step = None
        return delivered

    def require_in_step(self) -> None:
        """Raise from a turn that found the topics out of step until one succeeds, so that no more is decided."""
        if complaint := self._out_of_step:
            raise OutOfStepError(complaint)

    def see_through(self, stopped_within: Callable[[float], bool]) -> None:
        """Wait until all that the outbox now holds is delivered. The lease may be a dead or a departing process's."""
        with self._repo.reading() as state:
            last = state.outbox.last_sequence()
        self.turn(lambda: stopped_within(0))  # Even with nothing to send, since taking the lease checks the topics.
        while self._holds_any_up_to(last) and not stopped_within(_CHECK_SECONDS):
            self.turn(lambda: stopped_within(0))

    def close(self) -> None:
        self._relay = None
        self._holding.close()

    def _holds_any_up_to(self, sequence: int) -> bool:
        with self._repo.reading() as state:
            return any(row.sequence <= sequence for row in state.outbox.head(1))

    def _take_lease(self) -> Relay | None:
        now = self._clock()
        if self._refused_at and abs(now - self._refused_at) < _TRY_LEASE_EVERY:
            return None
        try:
            lease = self._holding.enter_context(require_lease(self._repo))
        except LeaseHeldError:
            self._refused_at = now
            return None
        relay = Relay(repo=self._repo, publisher=self._publisher, lease=lease)
        verify(relay, self._topics, self._command)
        return relay
