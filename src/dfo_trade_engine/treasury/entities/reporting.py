"""Keeps `BrokerDealEburyEntity` true as BOS's changes and imported history arrive, in any order."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import batched

from attrs import frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.consuming.changes import RowChange, without_stale_snapshots
from dfo_trade_engine.consuming.ports import ConsumerRepo
from dfo_trade_engine.consuming.publishing import publish
from dfo_trade_engine.consuming.records import Reader, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.codec import decode
from dfo_trade_engine.identifiers import storable_key
from dfo_trade_engine.paging import PAGE, pages
from dfo_trade_engine.treasury.entities.history import BranchPeriod
from dfo_trade_engine.treasury.entities.placing import place_deals
from dfo_trade_engine.treasury.entities.ports import CLIENT, EntitiesTransaction
from dfo_trade_engine.treasury.entities.recording import BrokerDeal, record
from dfo_trade_engine.treasury.entities.rule import EntitySettings, Placement
from dfo_trade_engine.treasury.entities.timestamps import Stamp, stamps_of
from dfo_trade_engine.treasury.entities.waiting import UNREADABLE, note_waiting

_ALL = 2**31 - 1


@frozen(kw_only=True)
class Reporting:
    """Nothing is published until BOS is read, since a half-read BOS would show allocated deals as having no trade."""

    topic: str
    settings: EntitySettings
    clock: Clock
    allocation_readers: Mapping[str, Reader[RowChange]]
    """By topic. They read only an allocation's broker deal, so they can often make sense of a dead letter."""

    def handle(self, changes: Sequence[RowChange], state: EntitiesTransaction) -> None:
        has_started = _take_turn(state)
        of_clients = [change for change in changes if change.table == CLIENT]
        others = without_stale_snapshots([change for change in changes if change.table != CLIENT], state.versions)
        touched = record([*of_clients, *others], state.facts, self.clock())
        if has_started:
            affected = state.placements.resting_on(touched.trades, touched.clients, touched.clients_since)
            self._refresh(touched.deals | affected, state)

    def import_history(self, periods: Collection[BranchPeriod], state: EntitiesTransaction) -> int:
        """Replace the imported history of these clients. Return the number of events that this gives."""
        _take_turn(state)
        state.history.replace(periods)
        affected = state.placements.resting_on((), {period.client_id for period in periods}, None)
        return self._refresh(affected, state, corrected_at=self.clock())

    def do_what_is_due(self, repo: ConsumerRepo[EntitiesTransaction], has_read_all: Callable[[], bool]) -> None:
        """Start publishing once all of BOS's topics are read. From then on, review the deals that wait."""
        with repo.reading() as state:
            has_started = state.has_started()
            is_due = has_started and self._due(state)
        if is_due or (not has_started and has_read_all()):
            with repo.work() as state:
                if _take_turn(state):
                    self._refresh(self._due(state), state)
                elif not has_started:
                    self._start(state)

    def _start(self, state: EntitiesTransaction) -> None:
        for page in pages(state.facts.broker_deals, "", str):
            self._refresh(page, state, corrected_at=self.clock())
        state.mark_started()

    def _refresh(self, ids: Collection[str], state: EntitiesTransaction, corrected_at: datetime | None = None) -> int:
        """`corrected_at` dates a change to a published deal that no change in BOS has caused."""
        sent = 0
        unreadable = self._unreadable(state) if ids else set()
        limit = timedelta(hours=self.settings.wait_limit_hours)
        for page in batched(sorted(ids), PAGE):
            deals, placements = place_deals(page, unreadable, state, self.settings)
            state.placements.replace(page, placements)
            waits = {each: placements.get(each, Placement()).waits_for for each in page}
            waits |= dict.fromkeys(unreadable.intersection(page), UNREADABLE)
            note_waiting(waits, state.waiting, self.clock(), limit)
            outputs = state.published.get(self.topic, page)
            last = {key: decode(output.value, BrokerDealEburyEntity) for key, output in outputs.items()}
            stamps = stamps_of(deals, placements, state.facts)
            if corrected_at:
                stamps |= dict.fromkeys(last, Stamp(at=corrected_at, is_snapshot=False))
            events = [
                _next_event(each, deals[each], placements.get(each), stamps[each], last.get(each))
                for each in sorted(deals)
            ]
            publish(state, self.topic, filter(None, events))
            sent += len(events) - events.count(None)
        return sent

    def _unreadable(self, state: EntitiesTransaction) -> set[str]:
        """Return the deals with an allocation among the dead letters, which must not pass for having no trade."""
        return set(filter(None, (self._deal_named_by(each.record) for each in state.held.page(0, _ALL, "dead"))))

    def _deal_named_by(self, record: Record) -> str | None:
        with suppress(InputError):
            if (read := self.allocation_readers.get(record.partition.topic)) and (incoming := read(record)):
                return storable_key(str(incoming.event.values.get("broker_deal_id") or "").strip())
        return None

    def _due(self, state: EntitiesTransaction) -> set[str]:
        """Return the deals that have waited too long, and those whose dead letters were made or mended."""
        noted = {note.key for note in state.waiting.held.waiting_for([UNREADABLE], _ALL)}
        overdue = {note.key for note in state.waiting.held.due(self.clock(), PAGE)}
        return overdue | (noted ^ self._unreadable(state))


def _take_turn(state: EntitiesTransaction) -> bool:
    """Say whether publishing has started."""
    state.lock()
    return state.has_started()


def _next_event(
    deal_id: str, deal: BrokerDeal, placement: Placement | None, stamp: Stamp, last: BrokerDealEburyEntity | None
) -> BrokerDealEburyEntity | None:
    placement = placement or Placement()
    terms = deal.terms or (last.terms if last else None)
    created_at = deal.created_at or (last.created_at if last else None)
    if terms is None or created_at is None or placement.waits_for:
        return None
    version = last.version + 1 if last else 1
    event = BrokerDealEburyEntity(
        id=deal_id,
        version=version,
        idempotency_key=f"{deal_id}:{version}",
        status="deleted" if deal.is_deleted else "active",
        entity=placement.entity,
        branch=placement.branch,
        trade=placement.trade,
        terms=terms,
        created_at=created_at,
        changed_at=max(stamp.at, last.changed_at) if last else stamp.at,
        is_snapshot=stamp.is_snapshot and not last,
    )
    return None if last and _content(last) == _content(event) else event


def _content(event: BrokerDealEburyEntity) -> tuple[object, ...]:
    return event.status, event.entity, event.branch, event.trade, event.terms
