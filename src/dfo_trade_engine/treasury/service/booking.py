"""Takes chosen claims through the gate: a record after those that it refers to, and its deletion before theirs."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import groupby, zip_longest

from attrs import evolve

from dfo_trade_engine.consuming.gate import Gate, GateItem, item_of
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.records import Held
from dfo_trade_engine.events.codec import decode, encode
from dfo_trade_engine.events.instrument import CREATION_ORDER, Action, Instrument
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.treasury.service.claims import Claim
from dfo_trade_engine.treasury.service.ledger import Entries, RecordEntry, Sent

TRAIL_LENGTH = 50

_RANKS = {type_: rank for rank, type_ in enumerate(CREATION_ORDER)}


class Booking:
    """One transaction's traffic through the gate, which must all come this way for the entries to stay true.

    Two kinds of need are never provided: a term that is not known, and the end of a record's dependants.
    An item that has one is parked to be seen and to age. It is taken back when there is a better one to offer.
    """

    def __init__(self, entries: Entries, gate: Gate, now: datetime) -> None:
        self._entries = entries
        self._gate = gate
        self._now = now
        self._offered: dict[bytes, Instrument] = {}
        self._freed: set[str] = set()
        """Records whose parked deletion, if they have one, may now go."""
        self.passed: list[tuple[str, bytes]] = []
        """Each message's key and value, in the order that Quantum must import them."""

    def inherit(self, records: Mapping[str, tuple[str, ...] | None]) -> None:
        """Note what Quantum has without our having sent it, and what each refers to. None means it is gone."""
        if not records:
            return
        self._entries.load(
            each for record, uses in records.items() for each in (*self._entries[record].uses, *(uses or ()))
        )
        for record, uses in records.items():
            self._set_booked(self._entries[record], uses)
        # A creation that is still parked must not go now that Quantum is known to have the record.
        queues = self._queues([record for record, uses in records.items() if uses is not None])
        self._take_back([held for queue in queues.values() if item_of(queue[0]).provides for held in queue])
        self._freed.update(records)
        self._gate.withdraw([record for record, uses in records.items() if uses is None])
        self._note(self._gate.provide([record for record, uses in records.items() if uses is not None]))
        self._delete({})

    def book(self, chosen: Mapping[str, Sequence[Claim]]) -> None:
        """Offer the claims in waves, so that one with other needs can see what became of those before it."""
        runs = [_runs(claims) for claims in chosen.values()]
        for wave in zip_longest(*runs):
            present = sorted(filter(None, wave), key=lambda run: _rank(run[0]))
            self._write({run[0].record: run for run in present if not run[0].deleted})
            self._delete({run[0].record: run[0] for run in present if run[0].deleted})

    def note_sent(self, instruments: Sequence[Instrument]) -> None:
        """Record what is on the topic already, and take back whatever is parked and is no newer."""
        latest = {each.record: each for each in instruments}
        for record, queue in self._queues(latest).items():
            sent = latest[record].business_time
            self._take_back([it for it in queue if decode(item_of(it).payload, Instrument).business_time <= sent])
        self._record(instruments)
        self._gate.withdraw([record for record, each in latest.items() if each.action == "delete"])
        self._note(self._gate.provide([record for record, each in latest.items() if each.action != "delete"]))

    def review(self) -> None:
        self._note(self._gate.review())
        self._delete({})

    def _write(self, runs: Mapping[str, Sequence[Claim]]) -> None:
        queues, items = self._queues(runs), []
        obsolete: list[Held] = []
        for record, claims in runs.items():
            entry, first = self._entries[record], claims[0]
            needs = prerequisites = first.prerequisites
            if first.lacks:
                needs += tuple(f"{term} of {record}" for term in first.lacks)
            queue: Sequence[Held] = queues.get(record, ())
            if queue and _is_obsolete(queue, record, entry, needs):
                obsolete += queue
                queue = ()
            # BOS knows better than a date whether Quantum has a record from about the start.
            is_absent = not entry.is_booked or (first.is_creation and not entry.trail)
            creates = entry.is_new and is_absent and not queue
            for claim in claims:
                payload = self._payload(_instrument(claim, entry, "create" if creates else "update", prerequisites))
                item = (
                    GateItem(record, payload, needs, (record,))
                    if creates
                    else GateItem(record, payload, (*needs, record))
                )
                items.append(item)
                creates = False
        self._take_back(obsolete)
        self._offer(items)

    def _delete(self, claims: Mapping[str, Claim]) -> None:
        """Each round's deletions may free those of the records that they referred to."""
        waiting = {
            record: _instrument(claim, self._entries[record], "delete", claim.prerequisites)
            for record, claim in claims.items()
        }
        # Only BOS can know of a record that neither predates the service nor was sent by it.
        vouched = {record for record, claim in claims.items() if claim.owner == "bos"}
        while waiting or self._freed:
            queues, self._freed = self._queues({*waiting, *self._freed}), set()
            for record, queue in queues.items():
                entry, parked = self._entries[record], item_of(queue[-1])
                if parked.withdraws and entry.is_booked and not entry.dependants:
                    waiting.setdefault(record, decode(parked.payload, Instrument))
            self._take_back([held for record in waiting for held in queues.get(record, ())])
            last_first = sorted(waiting.values(), key=_rank, reverse=True)
            self._offer([item for each in last_first if (item := self._deletion(each, each.record in vouched))])
            waiting = {}

    def _deletion(self, instrument: Instrument, is_vouched_for: bool) -> GateItem | None:
        record = instrument.record
        entry, unused = self._entries[record], f"the deletion of what refers to {record}"
        needs: tuple[str, ...]
        if entry.is_booked:
            needs = (unused,) if entry.dependants else ()
        elif is_vouched_for and not (entry.is_new or entry.trail):
            needs = (record, unused)
        else:
            return None
        payload = self._payload(evolve(instrument, prerequisites=entry.uses or instrument.prerequisites))
        return GateItem(record, payload, needs, withdraws=(record,))

    def _payload(self, instrument: Instrument) -> bytes:
        payload = encode(instrument)
        self._offered[payload] = instrument
        return payload

    def _queues(self, records: Collection[str]) -> dict[str, list[Held]]:
        parked = {storable_key(record): record for record in records if self._entries[record].is_parked}
        queues: dict[str, list[Held]] = {}
        for held in self._gate.store.queues(parked):
            queues.setdefault(parked[held.key], []).append(held)
        for record in parked.values():
            self._entries[record].is_parked = record in queues
        return queues

    def _take_back(self, parked: Sequence[Held]) -> None:
        self._gate.store.held.remove([held.sequence for held in parked])
        if any(held.kind == "dead" for held in parked):
            update_alert(self._gate.store, self._now)

    def _offer(self, items: Sequence[GateItem]) -> None:
        if items:
            passed = self._gate.offer(items)
            payloads = {item.payload for item in passed}
            for item in items:
                self._entries[item.key].is_parked = item.payload not in payloads
            self._note(passed)

    def _note(self, passed: Sequence[GateItem]) -> None:
        instruments = [self._offered.get(item.payload) or decode(item.payload, Instrument) for item in passed]
        self._record(instruments)
        self.passed += [(each.idempotency_key, item.payload) for each, item in zip(instruments, passed, strict=True)]

    def _record(self, instruments: Sequence[Instrument]) -> None:
        entries, records = self._entries, [each.record for each in instruments]
        entries.load(records)
        entries.load(
            {each for one in instruments for each in one.prerequisites}.union(
                *(entries[record].uses for record in records)
            )
        )
        for record, instrument in zip(records, instruments, strict=True):
            entry = entries[record]
            self._set_booked(entry, None if instrument.action == "delete" else instrument.prerequisites)
            entry.trail.append(Sent(instrument.idempotency_key, instrument.action, instrument.source, self._now))
            del entry.trail[1:-TRAIL_LENGTH]

    def _set_booked(self, entry: RecordEntry, uses: tuple[str, ...] | None) -> None:
        for record in entry.uses:
            self._entries[record].dependants -= 1
        self._freed.update(entry.uses)
        entry.is_booked, entry.uses = uses is not None, uses or ()
        for record in entry.uses:
            self._entries[record].dependants += 1


def _instrument(claim: Claim, entry: RecordEntry, action: Action, prerequisites: tuple[str, ...]) -> Instrument:
    era = f"~{entry.restored_at.timestamp()}" if entry.restored_at and claim.owner == "service" else ""
    return Instrument(
        idempotency_key=claim.idempotency_key + era,
        type=claim.type,
        subtype=claim.subtype,
        action=action,
        id=claim.id,
        fields=claim.fields,
        prerequisites=prerequisites,
        business_time=claim.at,
        is_exclusive=claim.is_exclusive,
        source=claim.source,
    )


def _rank(each: Claim | Instrument) -> int:
    return _RANKS.get(each.type, len(_RANKS))


def _runs(claims: Sequence[Claim]) -> list[Sequence[Claim]]:
    if len(claims) == 1:
        return [claims]
    return [list(run) for _, run in groupby(claims, lambda each: each.deleted or (each.prerequisites, each.lacks))]


def _is_obsolete(queue: Sequence[Held], record: str, entry: RecordEntry, needs: Sequence[str]) -> bool:
    """Say whether the queue waits for something that the record's new state does not, and that may never come."""
    items = [item_of(held) for held in queue]
    if entry.is_new and not entry.is_booked and not items[0].provides:
        return True
    return not {record, *needs}.issuperset(need for item in items for need in item.needs)
