"""Puts a consumer's database and its output topics back in step, when one of them is lost or moved."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import batched

from attrs import frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.consuming.publishing import Output, Published, PublishingTransaction, keep_newer
from dfo_trade_engine.consuming.records import Versioned
from dfo_trade_engine.delivery import binding
from dfo_trade_engine.delivery.errors import LeaseHeldError, OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Message
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.delivery.relay import Relay
from dfo_trade_engine.errors import DfoError, InputError, SettingsError
from dfo_trade_engine.events.codec import UnknownSchemaError, decode

_PAGE = 2_000


@frozen(kw_only=True)
class Recovery:
    """For any consumer whose handler sends its output with `publish`. Its processes must be stopped first."""

    repo: ConsumerRepo[PublishingTransaction]
    publisher: EventPublisher
    outputs: Mapping[str, type[Versioned]]
    """The event of each output topic."""
    command: str
    """What an operator types before `restore`, `republish` or `rebind`."""
    clock: Clock
    should_stop: Callable[[], bool] = lambda: False

    def restore(self) -> int:
        """Take what the topics hold as what was published, and have the input read anew. Return the messages read.

        Whatever was decided and never delivered is dropped, and is decided again from the input.
        """
        with self._leased() as relay, self._alone(relay) as state:
            found, bound = binding.destinations(self.publisher, self.outputs), state.outbox.bindings()
            binding.require_same_places(bound, found, self.command)
            for topic, each in bound.items():
                binding.require_nothing_lost(self.publisher, topic, each, self.command)
            state.start_over()
            update_alert(state, self.clock())
            state.outbox.clear()
            # The old partition count stays on record, so that a change to it is still noticed.
            places = found | {topic: each.destination for topic, each in bound.items()}
            state.outbox.bind(binding.as_they_stand(self.publisher, places))
            read = 0
            for topic, outputs in self._delivered():
                keep_newer(state.published, topic, outputs)
                read += len(outputs)
            return read

    def republish(self) -> int:
        """Send the last message of every key again, unchanged. Return the number of messages."""
        with self._leased() as relay:
            delivered = 0
            with suppress(OutOfStepError):
                binding.verify(relay, self.outputs, self.command)
                delivered = relay.drain()
            return delivered + self._refill(relay)

    def rebind(self) -> int:
        """Tie the stream to the destination now configured, and fill it if it is new. Return the messages sent."""
        with self._leased() as relay:
            try:
                binding.verify(relay, self.outputs, self.command)
            except WrongBindingError:
                return self._refill(relay)
            return 0

    def _refill(self, relay: Relay) -> int:
        # Queued and bound in one transaction, so after a crash the consumer finishes the job.
        with self._alone(relay) as state:
            state.published.move(self._renamed(set(state.outbox.bindings())))
            for topic, outputs in self._delivered():
                self._require_known(state.published, topic, outputs)
            state.outbox.bind(binding.as_they_stand(self.publisher, binding.destinations(self.publisher, self.outputs)))
            state.outbox.clear()
            for topic in self.outputs:
                after = ""
                while page := state.published.page(topic, after, _PAGE):
                    state.outbox.append([Message(topic, key, value) for key, _, value in page])
                    after = page[-1].key
        return relay.drain()

    def _renamed(self, bound: set[str]) -> dict[str, str]:
        old, new = bound - self.outputs.keys(), self.outputs.keys() - bound
        if old and (len(old), len(new)) != (1, 1):
            raise SettingsError(f"Change the name of one topic at a time, with `{self.command} rebind` after each.")
        return dict(zip(old, new, strict=False))

    def _require_known(self, published: Published, topic: str, outputs: Sequence[Output]) -> None:
        stored = published.get(topic, {output.key for output in outputs})
        for output in outputs:
            ours = stored.get(output.key)
            if ours is None or (output.version >= ours.version and output != ours):
                raise OutOfStepError(
                    f"{topic} holds version {output.version} of {output.key}, which this database has no record of. "
                    f"Nothing was sent. Run `{self.command} restore`."
                )

    def _delivered(self) -> Iterator[tuple[str, list[Output]]]:
        for topic, kind in self.outputs.items():
            for page in batched(self.publisher.read(topic, {}), _PAGE):
                if self.should_stop():
                    raise DfoError("Stopped before anything had changed.")
                yield topic, list(_outputs(page, kind))

    @contextmanager
    def _leased(self) -> Iterator[Relay]:
        with self.repo.lease() as lease:
            if lease is None:
                raise LeaseHeldError(f"Another process holds the lease. Stop `{self.command}` first.")
            yield Relay(repo=self.repo, publisher=self.publisher, lease=lease)

    @contextmanager
    def _alone(self, relay: Relay) -> Iterator[PublishingTransaction]:
        with self.publisher.claim(relay.lease), self.repo.transaction(relay.lease) as state:
            yield state


def _outputs(values: Sequence[bytes], kind: type[Versioned]) -> Iterator[Output]:
    for value in values:
        try:
            event = decode(value, kind)
        except UnknownSchemaError:
            raise
        except InputError:
            continue  # Somebody else's stray message cannot be removed, and must not bar recovery for ever.
        yield Output(event.key, event.version, value)
