"""The service's use cases. Each runs in one transaction, under one lock, since its output is one ordered topic."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import batched

from attrs import frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.changes import RowChange, without_stale_snapshots
from dfo_trade_engine.consuming.gate import Gate
from dfo_trade_engine.consuming.held_messages import update_alert
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.consuming.records import Held, Incoming, Reader, Record, events_of
from dfo_trade_engine.delivery.messages import Message, Versioned
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.errors import InputError, SettingsError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.instrument import Instrument
from dfo_trade_engine.events.trade_update import TradeUpdate
from dfo_trade_engine.treasury.service.booking import Booking
from dfo_trade_engine.treasury.service.building import claim_of_broker_deal, claim_of_change
from dfo_trade_engine.treasury.service.choosing import Choice
from dfo_trade_engine.treasury.service.claims import Claim, Owner
from dfo_trade_engine.treasury.service.ice import claims_of_trade
from dfo_trade_engine.treasury.service.ledger import Entries
from dfo_trade_engine.treasury.service.owners import Owners, Switch, input_of
from dfo_trade_engine.treasury.service.ports import ServiceTransaction
from dfo_trade_engine.treasury.service.restoring import take_as_chosen, unrecorded
from dfo_trade_engine.treasury.service.serialised import SerialisedRow
from dfo_trade_engine.treasury.service.settings import ServiceSettings
from dfo_trade_engine.treasury.service.sums import resummed
from dfo_trade_engine.wording import count

type Event = SerialisedRow | RowChange | BrokerDealEburyEntity | TradeUpdate | IceTradeFailure

_DUE_AT_ONCE = 2_000
_SEEDED_AT_ONCE = 5_000
_FAULTS_NAMED = 5


@frozen(kw_only=True)
class TreasuryService:
    settings: ServiceSettings
    topic: str
    clock: Clock

    def handle(self, events: Sequence[Event], state: ServiceTransaction) -> None:
        claims = list(self._claims(events, state))
        with self._deciding(state) as (entries, choice, _):
            entries.load(claim.record for claim in claims)
            for claim in (*claims, *resummed(claims, entries, self.settings)):
                choice.consider(claim)
        state.failures.apply([event for event in events if isinstance(event, IceTradeFailure)])
        self._hold_faulty([event for event in events if isinstance(event, SerialisedRow) and event.faults], state)

    def do_what_is_due(self, repo: ConsumerRepo[ServiceTransaction], should_stop: Callable[[], bool] = bool) -> None:
        """Send the sums of periods that have closed and what a new owner had ready, and age what is parked."""
        while not should_stop() and self._is_due(repo):
            with repo.work() as state, self._deciding(state) as (entries, choice, booking):
                booking.review()
                due = state.ledger.due(self.clock(), _DUE_AT_ONCE)
                entries.load(due)
                for record in due:
                    choice.reconsider(record)

    def seed(self, records: Collection[str], repo: ConsumerRepo[ServiceTransaction]) -> int:
        """Record that Quantum had these before the start. Return how many of them were not known."""
        added = 0
        for page in batched(records, _SEEDED_AT_ONCE):
            with repo.work() as state, self._deciding(state) as (entries, choice, _):
                entries.load(page)
                unknown = [record for record in page if not (entries[record].is_booked or entries[record].trail)]
                choice.inherited.update(dict.fromkeys(unknown, ()))
                for record in unknown:
                    choice.offer_again(record)
            added += len(choice.inherited)
        return added

    def restore[T: ServiceTransaction](self, recovery: Recovery[T]) -> int:
        """Bring a new or older database up to the output topic. Return how many of its messages were not known."""
        with recovery.restoring() as state, self._deciding(state) as (entries, _, booking):
            bound = state.outbox.bindings().get(self.topic)
            read = recovery.events(self.topic, Instrument, bound.position if bound else {})
            # At once, since what one message frees at the gate may be among the later ones.
            sent = {each.idempotency_key: each for page in read for each, _ in page}
            if recovery.skipped:  # It may be a creation, which would then be sent again.
                raise InputError(f"{self.topic} holds {count(recovery.skipped, 'message')} that cannot be read.")
            unknown = unrecorded(list(sent.values()), entries)
            take_as_chosen(unknown, entries, self.clock())
            booking.note_sent(unknown)
        return len(unknown)

    def switch(self, kind: str, owner: Owner, state: ServiceTransaction, *, by: str, why: str) -> Switch | None:
        """Give a type or subtype to an owner, from this moment. Return None if it is theirs already."""
        if (needed := input_of(kind, owner)) not in self.settings.inputs:
            raise SettingsError(f"{kind} would have no source: DFO_TREASURY_INPUTS lacks {needed}.")
        if not (by.strip() and why.strip()):
            raise SettingsError("A change of owner needs a name and a reason.")
        state.lock()
        if Owners(state.switches.all()).of(kind) == owner:
            return None
        switch = Switch(kind=kind, owner=owner, at=self.clock(), by=by, why=why, positions=dict(state.all_positions()))
        state.switches.add(switch)
        state.ledger.make_due(kind.partition("/")[0], switch.at)
        return switch

    def _claims(self, events: Sequence[Event], state: ServiceTransaction) -> Iterable[Claim]:
        for event in events:
            if isinstance(event, SerialisedRow):
                yield from event.claims
            elif isinstance(event, BrokerDealEburyEntity):
                yield claim_of_broker_deal(event)
            elif isinstance(event, TradeUpdate):
                yield from claims_of_trade(event, None if self.settings.send_ice_history else self.settings.start)
        changes = [event for event in events if isinstance(event, RowChange)]
        yield from map(claim_of_change, without_stale_snapshots(changes, state.versions))

    @contextmanager
    def _deciding(self, state: ServiceTransaction) -> Iterator[tuple[Entries, Choice, Booking]]:
        """Once the block has made its choices, book them and queue what passes."""
        state.lock()
        entries, now = Entries(state.ledger), self.clock()
        choice = Choice(entries, Owners(state.switches.all()), self.settings.start, now)
        booking = Booking(entries, self._gate(state), now)
        yield entries, choice, booking
        booking.inherit(choice.inherited)
        booking.book(choice.chosen)
        entries.save()
        state.outbox.append([Message(self.topic, key, value) for key, value in booking.passed])

    def _gate(self, state: ServiceTransaction) -> Gate:
        return Gate(state.gate, self.clock, timedelta(hours=self.settings.wait_hours))

    def _is_due(self, repo: ConsumerRepo[ServiceTransaction]) -> bool:
        with repo.reading() as state:
            return bool(state.ledger.due(self.clock(), 1)) or self._gate(state).is_due()

    def _hold_faulty(self, rows: Sequence[SerialisedRow], state: ServiceTransaction) -> None:
        """The whole row is kept for replay, when the instruments that have gone are known as repeats."""
        letters = {row.key: _dead_letter(row, self.clock()) for row in rows}
        if letters:
            state.held.add(list(letters.values()))
            update_alert(state, self.clock())


def own_events[V: Versioned](kind: type[V]) -> Reader[V]:
    """Return the reader of one of our topics, with keys that cannot clash with another's."""
    events = events_of(kind)

    def read(record: Record) -> Incoming[V] | None:
        incoming = events(record)
        return incoming and incoming._replace(key=f"{kind.__name__}:{incoming.key}")

    return read


def _dead_letter(row: SerialisedRow, now: datetime) -> Held:
    more = len(row.faults) - _FAULTS_NAMED
    reason = " ".join(row.faults[:_FAULTS_NAMED]) + (f" And {more} more." if more > 0 else "")
    return Held(key=row.key, record=row.record, kind="dead", reason=reason, since=now, attempts=1)
