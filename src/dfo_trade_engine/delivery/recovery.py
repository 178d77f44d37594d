"""Puts a stream's database and its topics back in step, when one of them is lost or moved.

Every stream recovers by these steps. What it keeps of its output, and so what it can learn from the topics or send
to them again, is its own affair.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from typing import Protocol

from attrs import define

from dfo_trade_engine.delivery import binding
from dfo_trade_engine.delivery.errors import OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Lease, Message, Output, Position, Versioned
from dfo_trade_engine.delivery.ports import EventPublisher, StreamRepo, StreamTransaction
from dfo_trade_engine.delivery.relay import Relay
from dfo_trade_engine.errors import DfoError, InputError, SettingsError
from dfo_trade_engine.events.codec import UnknownSchemaError, decode
from dfo_trade_engine.paging import PAGE


class LastMessages(Protocol):
    """The last message of each key of a stream's topics, whether or not it has left the outbox."""

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]:
        """Return the messages of those of the keys that have one."""

    def pages(self, topic: str) -> Iterable[Sequence[Output]]: ...

    def follow_renaming(self, bound: Collection[str], topics: Collection[str]) -> None:
        """Before anything is read, file the messages of the topics `bound` so far under the names now in use."""


@define(kw_only=True)
class Recovery[T: StreamTransaction]:
    """One job's use of the lease. Each step is all or nothing, and fails before it changes anything."""

    repo: StreamRepo[T]
    publisher: EventPublisher
    lease: Lease
    topics: Collection[str]
    command: str
    """What an operator types before `restore`, `republish` or `rebind`."""
    should_stop: Callable[[], bool] = lambda: False
    on_page: Callable[[int], None] = lambda read: None
    read: int = 0
    skipped: int = 0
    """Messages read that are not the stream's events."""

    @contextmanager
    def restoring(self, *, may_be_lost: Collection[str] = ()) -> Iterator[T]:
        """Yield the transaction in which to learn what the topics hold. After it the database owns all of that."""
        with self._alone() as state:
            found, bound = binding.destinations(self.publisher, self.topics), state.outbox.bindings()
            binding.require_same_places(bound, found, self.command)
            for topic in bound.keys() - may_be_lost:
                binding.require_nothing_lost(self.publisher, topic, bound[topic], self.command)
            # The old partition count stays on record, so that a change to it is still noticed.
            places = found | {topic: each.destination for topic, each in bound.items()}
            owned = binding.as_they_stand(self.publisher, places)
            yield state
            state.outbox.bind(owned)

    def republish(self, kinds: Mapping[str, type[Versioned]], kept: Callable[[T], LastMessages]) -> int:
        """Send the last message of every key again, unchanged. Return the number of messages."""
        relay, delivered = self._relay(), 0
        with suppress(OutOfStepError):
            binding.verify(relay, self.topics, self.command)
            delivered = relay.drain()
        return delivered + self._refill(relay, kinds, kept)

    def rebind(self, kinds: Mapping[str, type[Versioned]], kept: Callable[[T], LastMessages]) -> int:
        """Tie the stream to the destination now configured, and fill it if it is new. Return the messages sent."""
        relay = self._relay()
        try:
            binding.verify(relay, self.topics, self.command)
        except WrongBindingError:
            return self._refill(relay, kinds, kept)
        return 0

    def rebind_unfilled(self) -> None:
        """Go on from the end of the topics now configured, for a stream that keeps no messages to fill them with."""
        with self._alone() as state:
            bound = state.outbox.bindings()
            if bound and bound.keys() != set(self.topics) and state.outbox.head(1):
                raise SettingsError(f"Messages are queued for the old topic. Run `{self.command}` with it once more.")
            self._own_topics(state)

    def events[E](self, topic: str, kind: type[E], after: Position = frozendict()) -> Iterator[list[tuple[E, bytes]]]:
        """Yield a topic's events in pages, each with its bytes."""
        for values in batched(self.publisher.read(topic, after), PAGE):
            if self.should_stop():
                raise DfoError("Stopped before anything had changed.")
            yield list(self._decoded(values, kind))
            self.read += len(values)
            self.on_page(self.read)

    def outputs(self, topic: str, kind: type[Versioned]) -> Iterator[list[Output]]:
        for page in self.events(topic, kind):
            yield [Output(event.key, event.version, value) for event, value in page]

    def _refill(self, relay: Relay, kinds: Mapping[str, type[Versioned]], kept: Callable[[T], LastMessages]) -> int:
        # Queued and bound in one transaction, so after a crash the stream's next run finishes the job.
        with self._alone() as state:
            ours = kept(state)
            ours.follow_renaming(state.outbox.bindings(), self.topics)
            self._own_topics(state)
            state.outbox.clear()
            for topic, kind in kinds.items():
                for outputs in self.outputs(topic, kind):
                    self._require_known(ours, topic, outputs)
                for page in ours.pages(topic):
                    state.outbox.append([Message(topic, key, value) for key, _, value in page])
        return relay.drain()

    def _require_known(self, ours: LastMessages, topic: str, outputs: Sequence[Output]) -> None:
        stored = ours.get(topic, {output.key for output in outputs})
        for output in outputs:
            known = stored.get(output.key)
            if known is None or (output.version >= known.version and output != known):
                raise OutOfStepError(
                    f"{topic} holds version {output.version} of {output.key}, which this database has no record of. "
                    f"Nothing was sent. Run `{self.command} restore`."
                )

    def _decoded[E](self, values: Sequence[bytes], kind: type[E]) -> Iterator[tuple[E, bytes]]:
        for value in values:
            try:
                yield decode(value, kind), value
            except UnknownSchemaError:
                raise
            except InputError:
                # Somebody else's stray message cannot be removed, and must not bar recovery for ever.
                self.skipped += 1

    def _own_topics(self, state: T) -> None:
        state.outbox.bind(binding.as_they_stand(self.publisher, binding.destinations(self.publisher, self.topics)))

    def _relay(self) -> Relay:
        return Relay(repo=self.repo, publisher=self.publisher, lease=self.lease)

    @contextmanager
    def _alone(self) -> Iterator[T]:
        with self.publisher.claim(self.lease), self.repo.transaction(self.lease) as state:
            yield state
