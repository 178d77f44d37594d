"""Takes messages from the topic into the queue, each once. It reads no more of one than tells it from the others."""

from collections.abc import Sequence

import msgspec

from dfo_trade_engine.consuming import Incoming, Record
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.events.instrument import record_key
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.treasury.gateway.ports import GatewayTransaction
from dfo_trade_engine.treasury.gateway.records import QueueEntry


class _Envelope(msgspec.Struct, rename="camel"):
    """A message that is unreadable beyond this still takes its place, and holds back what depends on it."""

    idempotency_key: str
    type: str
    id: str


_read_envelope = msgspec.json.Decoder(_Envelope).decode


def read_instrument(record: Record) -> Incoming[QueueEntry]:
    partition, offset, _, value = record
    if partition.number:
        raise SettingsError(f"{partition.topic} has more than one partition, so its order is lost. It needs just one.")
    value = value or b""
    try:
        envelope = _read_envelope(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"Not a valid Instrument: {error}") from error
    if not (envelope.idempotency_key and envelope.id):
        raise InputError("Not a valid Instrument: its idempotencyKey or its id is empty.")
    key, name = storable_key(envelope.idempotency_key), storable_key(record_key(envelope.type, envelope.id))
    return Incoming(key, None, QueueEntry(0, key, name, partition.incarnation, offset, value))


def take_in(arrivals: Sequence[QueueEntry], state: GatewayTransaction) -> None:
    known = dict(state.entries.known({entry.key for entry in arrivals}))
    sequence = state.entries.last_sequence()
    fresh, replayed = [], []
    for entry in arrivals:
        if entry.key not in known:
            sequence += 1
            known[entry.key] = (sequence, entry.record, "queued")
            fresh.append(QueueEntry(sequence, *entry[1:]))
            continue
        earlier, record, standing = known[entry.key]
        if record != entry.record:
            raise InputError(f"Its idempotencyKey was already used for another record, {record}.")
        if standing == "dead":
            replayed.append(earlier)
    state.entries.add(fresh)
    state.entries.move(replayed, "dead", "replayed")
