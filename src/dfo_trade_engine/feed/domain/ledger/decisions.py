"""Decides what one slice of legs changes: events, failures, and what we remember."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.domain.ledger import failures, sightings
from dfo_trade_engine.feed.domain.ledger.brake import drastic_change
from dfo_trade_engine.feed.domain.ledger.entries import LedgerPage
from dfo_trade_engine.feed.domain.ledger.outcomes import Outcome, Valid, in_conflict
from dfo_trade_engine.feed.domain.ledger.records import Drastic, LedgerEntry, Sighting
from dfo_trade_engine.identifiers import EburyLegId, IceLegId


@frozen(kw_only=True)
class Known:
    """The stored state of a slice's legs, and of the ids that they hold or ask for."""

    entries: Sequence[LedgerEntry]
    sightings: Mapping[IceLegId, Sighting]
    failures: Mapping[IceLegId, IceTradeFailure]


@frozen(kw_only=True)
class Occasion:
    now: datetime
    patience: timedelta
    """How long a state that looks stale must stand before it is believed."""
    is_window: bool
    """Edits that a window shows are the desk's ordinary work, and never wait at the brake."""
    sweep: int | None


@frozen(kw_only=True)
class Changes:
    issued: Sequence[LedgerEntry]
    """In the order in which to publish them."""
    failures: Sequence[IceTradeFailure]
    sightings: Sequence[Sighting]

    @property
    def entries(self) -> Collection[LedgerEntry]:
        return {entry.id: entry for entry in self.issued}.values()

    @property
    def freed_ids(self) -> list[EburyLegId]:
        return [entry.id for entry in self.issued if entry.status != "active"]


def decide(
    outcomes: Mapping[IceLegId, Outcome], absent: Collection[IceLegId], known: Known, occasion: Occasion
) -> Changes:
    """Decide for the legs that were read, and for those that ICE neither lists nor returns."""
    slice_ = _Slice(known, occasion)
    for leg_id in absent:
        slice_.miss(leg_id)
    admitted = [(leg_id, outcome) for leg_id, outcome in outcomes.items() if slice_.admits(leg_id, outcome)]
    # Every id is given up before any is taken, so that two legs can swap ids.
    for leg_id, outcome in admitted:
        slice_.give_up_other_ids(leg_id, outcome.id)
    for leg_id, outcome in sorted(admitted, key=_valid_and_oldest_first):
        slice_.apply(leg_id, outcome)
    return slice_.changes()


def _valid_and_oldest_first(item: tuple[IceLegId, Outcome]) -> tuple[object, ...]:
    leg_id, outcome = item
    return (0, outcome.created_at, leg_id) if isinstance(outcome, Valid) else (1, leg_id)


class _Slice:
    def __init__(self, known: Known, occasion: Occasion) -> None:
        self._known = known
        self._occasion = occasion
        self._now = occasion.now
        self._ledger = LedgerPage(known.entries)
        self._failures: list[IceTradeFailure] = []
        self._sightings: list[Sighting] = []

    def miss(self, leg_id: IceLegId) -> None:
        before = self._known.sightings.get(leg_id)
        if before is None:
            return
        after = sightings.missed(before, self._occasion.sweep)
        self._remember(after)
        if after.presence == "deleted":
            for entry in self._ledger.still_held_by(leg_id):
                self._ledger.retire(entry, "deleted")
            self._report(failures.resolved(self._known.failures.get(leg_id), "deleted", self._now))

    def admits(self, leg_id: IceLegId, outcome: Outcome) -> bool:
        """Set aside a state that looks stale or must wait at the brake, and admit any other."""
        before = self._known.sightings.get(leg_id)
        if before is None:
            return True
        if suspect := sightings.suspected(before, outcome, self._now, self._occasion.patience):
            self._remember(suspect)
            return False
        if change := self._change_to_brake(before, outcome):
            self._remember(sightings.held(sightings.found(before), change))
            return False
        return True

    def give_up_other_ids(self, leg_id: IceLegId, wanted: EburyLegId | None) -> None:
        for entry in self._ledger.still_held_by(leg_id):
            if wanted not in (None, entry.id):
                self._ledger.retire(entry, "replaced", wanted)

    def apply(self, leg_id: IceLegId, outcome: Outcome) -> None:
        holder = self._ledger.holder_of(outcome.id) if outcome.id else None
        waits_for = None
        if holder is not None and holder != leg_id:
            outcome, waits_for = in_conflict(outcome, holder), outcome.id
        last_failure = self._known.failures.get(leg_id)
        if isinstance(outcome, Valid):
            self._ledger.publish(leg_id, outcome)
            self._report(failures.resolved(last_failure, "fixed", self._now))
        else:
            published = next(iter(self._ledger.still_held_by(leg_id)), None)
            self._report(failures.opened(leg_id, outcome, published, last_failure, self._now))
        before = self._known.sightings.get(leg_id)
        self._remember(sightings.accepted(leg_id, before, outcome, waits_for, self._now))

    def changes(self) -> Changes:
        # An id's times always rise, so sorting by time keeps its versions in order.
        issued = sorted(self._ledger.issued, key=lambda each: each.event_time)
        return Changes(issued=issued, failures=self._failures, sightings=self._sightings)

    def _change_to_brake(self, before: Sighting, outcome: Outcome) -> Drastic | None:
        if before.follow_up == "released":
            return None
        if self._occasion.is_window:
            # A window also rereads unedited legs, and must not slip a held change past the brake.
            edited = sightings.time_of(outcome, self._now) != before.updated_at
            if edited or before.follow_up is None:
                return None
        already_failed = failures.is_open(self._known.failures.get(before.leg_id))
        return drastic_change(outcome, self._ledger.still_held_by(before.leg_id), already_failed=already_failed)

    def _remember(self, sighting: Sighting) -> None:
        if sighting != self._known.sightings.get(sighting.leg_id):
            self._sightings.append(sighting)

    def _report(self, failure: IceTradeFailure | None) -> None:
        if failure:
            self._failures.append(failure)
