"""Teaches a new or older ledger what the output topic holds, so that reading the input again doubles nothing."""

from collections import deque
from collections.abc import Sequence
from datetime import datetime

from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.delivery import binding
from dfo_trade_engine.delivery.ports import EventPublisher
from dfo_trade_engine.delivery.relay import next_run
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.treasury.service.claims import Claim
from dfo_trade_engine.treasury.service.ledger import Entries
from dfo_trade_engine.treasury.service.ports import ServiceTransaction


def require_in_step(
    repo: ConsumerRepo[ServiceTransaction], publisher: EventPublisher, topic: str, command: str
) -> None:
    """Refuse before anything is decided. The relay checks only afterwards, when a second creation is already queued.

    It needs no lease, since whatever another process publishes meanwhile is in the ledger first.
    """
    with repo.reading() as state:
        bound, in_doubt = state.outbox.bindings(), {row.message.value for row in next_run(state.outbox)}
    binding.require_same_places(bound, binding.destinations(publisher, [topic]), command)
    if bound:
        binding.require_nothing_lost(publisher, topic, bound[topic], command)
    last = deque(publisher.read(topic, bound[topic].position if bound else {}), maxlen=1)
    doubtful = [decode(value, Instrument) for value in last if value not in in_doubt]
    with repo.reading() as state:
        if unrecorded(doubtful, Entries(state.ledger)):
            raise binding.ahead_error(topic, command)


def unrecorded(instruments: Sequence[Instrument], entries: Entries) -> list[Instrument]:
    """Leave out those that the ledger sent itself, and that were still in the outbox at the backup."""
    entries.load(each.record for each in instruments)
    return [
        each
        for each in instruments
        if all(sent.idempotency_key != each.idempotency_key for sent in entries[each.record].trail)
    ]


def take_as_chosen(instruments: Sequence[Instrument], entries: Entries, now: datetime) -> None:
    for instrument in instruments:
        entry = entries[instrument.record]
        entry.last = claim = _claim(instrument)
        entry.is_new |= instrument.action == "create"
        entry.row = max(filter(None, (entry.row, claim.row)), default=None)
        entry.restored_at, entry.is_rereading = now, True


def _claim(instrument: Instrument) -> Claim:
    is_from_bos = instrument.idempotency_key == instrument.source
    row, index = instrument.source.split(":")[-2:] if is_from_bos else ("", "")
    return Claim(
        owner="bos" if is_from_bos else "service",
        type=instrument.type,
        subtype=instrument.subtype,
        id=instrument.id,
        fields=instrument.fields,
        at=instrument.business_time,
        source=instrument.source,
        deleted=instrument.action == "delete",
        row=(int(row), int(index)) if is_from_bos else None,
        is_exclusive=instrument.is_exclusive,
    )
