"""Makes sure that a database and its topics belong together before anything is sent."""

from collections.abc import Collection, Mapping
from functools import partial

from dfo_trade_engine.delivery.errors import OutOfStepError, WrongBindingError
from dfo_trade_engine.delivery.messages import Binding, Destination, Message
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.delivery.relay import Relay, next_run


def verify(relay: Relay, topics: Collection[str], command: str = "dfo") -> None:
    """Bind the stream to its topics on first use. Later, refuse other topics and ones out of step.

    `command` is what an operator types before `restore`, `republish` or `rebind` for this stream.
    """
    check = partial(_check, relay, topics, command)
    check()
    # Until our claim shuts it out, a publisher that outlived the database's loss can still land a run.
    relay.checks_at_next_claim[:] = [check]


def _check(relay: Relay, topics: Collection[str], command: str) -> None:
    with relay.repo.transaction(relay.lease) as transaction:
        bound = transaction.outbox.bindings()
        in_doubt = [row.message for row in next_run(transaction.outbox)]
    found = destinations(relay.publisher, topics)
    bindings = bound or _unwritten(found)
    require_same_places(bindings, found, command)
    try:
        for topic, binding in bindings.items():
            _require_same_partitions(topic, binding, found[topic], command)
            require_nothing_lost(relay.publisher, topic, binding, command)
            _require_not_ahead(relay.publisher, topic, binding, in_doubt, command)
    except OutOfStepError:
        # If we stood still past the lease, a successor has moved the topics on, and the truth is `LeaseLostError`.
        with relay.repo.transaction(relay.lease):
            raise
    if not bound:
        with relay.repo.transaction(relay.lease) as transaction:
            transaction.outbox.bind(bindings)


def destinations(publisher: EventPublisher, topics: Collection[str]) -> dict[str, Destination]:
    return {topic: publisher.destination(topic) for topic in topics}


def _unwritten(found: Mapping[str, Destination]) -> dict[str, Binding]:
    """Return bindings that own none of the topics' messages."""
    return {topic: Binding(destination=destination, position={}) for topic, destination in found.items()}


def as_they_stand(publisher: EventPublisher, found: Mapping[str, Destination]) -> dict[str, Binding]:
    """Return bindings that own every message in the topics."""
    return {
        topic: Binding(destination=destination, position=publisher.end(topic)) for topic, destination in found.items()
    }


def require_same_places(
    bindings: Mapping[str, Binding], found: Mapping[str, Destination], command: str = "dfo"
) -> None:
    bound = _describe({topic: binding.destination for topic, binding in bindings.items()})
    if bindings and bound != _describe(found):
        raise WrongBindingError(
            f"This database publishes to {bound}, not to {_describe(found)}. "
            f"Use another database for a trial, or run `{command} rebind` to move for good."
        )


def _require_same_partitions(topic: str, binding: Binding, found: Destination, command: str) -> None:
    if found.partitions != binding.destination.partitions:
        raise OutOfStepError(
            f"{topic} had {binding.destination.partitions} partitions and now has {found.partitions}, "
            f"which moves keys between them. Nothing was sent. Run `{command} republish`."
        )


def require_nothing_lost(publisher: EventPublisher, topic: str, binding: Binding, command: str = "dfo") -> None:
    end = publisher.end(topic)
    if any(end.get(partition, 0) < offset for partition, offset in binding.position.items()):
        raise OutOfStepError(
            f"{topic} has lost messages that this database delivered. Nothing was sent. Run `{command} republish`."
        )


def _require_not_ahead(
    publisher: EventPublisher, topic: str, binding: Binding, in_doubt: Collection[Message], command: str
) -> None:
    """Allow nothing beyond the recorded position but the run that a crash may have left unrecorded."""
    expected = {message.value for message in in_doubt if message.topic == topic}
    if any(value not in expected for value in publisher.read(topic, binding.position)):
        raise ahead_error(topic, command)


def ahead_error(topic: str, command: str) -> OutOfStepError:
    return OutOfStepError(
        f"{topic} holds messages that this database has no record of: the database is new or comes "
        f"from an older backup. Nothing was sent. Run `{command} restore`."
    )


def _describe(found: Mapping[str, Destination]) -> str:
    return " and ".join(f"{topic} in {found[topic].place}" for topic in sorted(found))
