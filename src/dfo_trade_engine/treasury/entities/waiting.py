"""Keeps a held message for each broker deal that cannot be placed, so that operators see it and it raises an alert."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from attrs import evolve

from dfo_trade_engine.consuming.gate import aged
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.consuming.records import Held, Partition, Record

NO_INPUT = Partition("broker deals", "", 0)
"""Stands for the place of a note, which comes from no message."""
UNREADABLE = "dead-letter"

_REASONS = {
    "history": "The client's branch at the trade's creation is not known. Run `dfo treasury import-history`.",
    UNREADABLE: "One of its allocations is a dead letter. Replay or discard that.",
}


def note_waiting(waits: Mapping[str, str | None], store: ConsumerTransaction, now: datetime, limit: timedelta) -> None:
    """Record what each deal waits for. The note of one that waits for nothing goes, even if it is past the limit."""
    old = {note.key: note for note in store.held.of_keys(waits.keys())}
    new = {}
    for deal_id, waits_for in waits.items():
        if waits_for:
            kind = waits_for.partition(":")[0]
            reason = _REASONS.get(kind, f"BOS has sent no complete {kind} with this id.")
            note = old.get(deal_id) or Held(
                key=deal_id,
                record=Record(NO_INPUT, 0, None, None),
                kind="waiting",
                reason="",
                since=now,
                retry_at=now + limit,
            )
            new[deal_id] = aged(evolve(note, waits_for=waits_for, reason=reason), now, limit)
    store.held.remove([note.sequence for key, note in old.items() if key not in new])
    store.held.update([note for key, note in new.items() if old.get(key, note) != note])
    store.held.add([note for key, note in new.items() if key not in old])
    if any(note.kind == "dead" for note in (*old.values(), *new.values())):
        update_alert(store, now)
