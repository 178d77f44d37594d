"""Picks, from two sources that run at different speeds, the claims that Quantum is to be told.

Both sides' claims are kept whoever the owner is, so a new owner that is ahead has lost nothing. A claim never
replaces a newer one of the other side, so a new owner that is behind repeats nothing.
"""

from datetime import datetime

from msgspec.structs import replace

from dfo_trade_engine.treasury.service.building import BROKER_DEAL
from dfo_trade_engine.treasury.service.claims import Claim
from dfo_trade_engine.treasury.service.ledger import Entries, RecordEntry
from dfo_trade_engine.treasury.service.owners import Owners


class Choice:
    """One transaction's decisions. The entries of the records must be loaded."""

    def __init__(self, entries: Entries, owners: Owners, start: datetime, now: datetime) -> None:
        self._entries = entries
        self._owners = owners
        self._start = start
        self._now = now
        self.chosen: dict[str, list[Claim]] = {}
        """For each record, the claims to send, in order."""
        self.inherited: dict[str, tuple[str, ...] | None] = {}
        """Records that Quantum had at the start, with what they refer to, or None if it had deleted them."""

    def consider(self, claim: Claim) -> None:
        record = claim.record
        entry = self._entries[record]
        if claim.owner == "service" and claim.subtype == BROKER_DEAL:
            entry.placed = claim
        if claim.is_spent and entry.last is None:
            return
        if claim.is_creation and claim.at >= self._start:
            self._note_new(record, entry)
        if claim.row:
            if entry.row and claim.row <= entry.row:
                self._note_if_old(record, entry, claim)
                return
            entry.row = claim.row
        self._note_if_old(record, entry, claim)
        is_history = claim.at < self._start or (claim.is_snapshot and entry.last is None and self._is_old(claim))
        if is_history and not claim.is_exclusive:
            self._note_history(record, entry, claim)
        else:
            self._weigh(record, entry, claim)
        if (correction := entry.pending.get("bos")) and _is_left_to_bos(correction, entry):
            self._weigh(record, entry, correction)

    def reconsider(self, record: str) -> None:
        """Look again at the pending claims, whose time may have come or whose side may now be the owner."""
        entry = self._entries[record]
        for claim in sorted(entry.pending.values(), key=lambda each: each.at):
            self._weigh(record, entry, claim)

    def offer_again(self, record: str) -> None:
        """Choose the latest state of a record whose creation is parked, and that turns out to be in Quantum."""
        entry = self._entries[record]
        if entry.is_new and entry.is_parked and entry.last:
            self.chosen[record] = [replace(entry.last, is_creation=False)]

    def _weigh(self, record: str, entry: RecordEntry, claim: Claim) -> None:
        last = entry.last
        if claim.deleted and not claim.fields:
            known = entry.pending.get(claim.owner) or last
            claim = replace(claim, subtype=claim.subtype or known.subtype, fields=known.fields) if known else claim
        entry.pending.pop(claim.owner, None)
        if last and entry.is_rereading:
            if claim.at < last.at:
                return
            entry.is_rereading = claim.source != last.source
        is_early = claim.due is not None and claim.due > self._now
        counts = not is_early and (
            self._owners.count(claim) or self._is_left_to_us(claim, entry) or _is_left_to_bos(claim, entry)
        )
        if counts and claim.owner == "service" and not self._is_old(claim):
            self._note_new(record, entry)
        if last and last.owner != claim.owner and _is_overtaken(claim, last):
            return
        if not counts:
            entry.pending[claim.owner] = claim if is_early else replace(claim, due=None)
            return
        entry.last = claim
        if entry.pending:
            entry.pending = {owner: other for owner, other in entry.pending.items() if other.at >= claim.at}
        if not (last and self._repeats(claim, last)):
            self.chosen.setdefault(record, []).append(claim)

    def _is_left_to_us(self, claim: Claim, entry: RecordEntry) -> bool:
        """Say whether the service must see through a record that it sent, though the kind has gone back to BOS.

        BOS may say nothing of a record, or of a change, that did not last until its next run.
        """
        last = entry.last
        return claim.owner == "service" and last is not None and last.owner == "service" and last.at > self._start

    def _repeats(self, claim: Claim, last: Claim) -> bool:
        """BOS's rows go out one for one, unless the service has already said the same."""
        if claim.owner == "bos" and (last.owner == "bos" or last.at <= self._start):
            return False
        return claim.says_the_same_as(last)

    def _note_new(self, record: str, entry: RecordEntry) -> None:
        if not entry.is_new:
            entry.is_new = True
            if entry.is_parked and entry.last and not entry.is_booked:
                self.chosen.setdefault(record, [entry.last])

    def _is_old(self, claim: Claim) -> bool:
        return not claim.is_exclusive and (claim.born or claim.at) < self._start

    def _note_if_old(self, record: str, entry: RecordEntry, claim: Claim) -> None:
        if self._is_old(claim) and not (entry.is_new or entry.is_booked or entry.trail):
            is_gone = entry.last is not None and entry.last.deleted and entry.last.at <= self._start
            if not is_gone:
                self.inherited.setdefault(record, claim.prerequisites)

    def _note_history(self, record: str, entry: RecordEntry, claim: Claim) -> None:
        at = min(claim.at, self._start)
        if not entry.is_new and (entry.last is None or entry.last.at <= at):
            entry.last = replace(claim, at=at)
            self.inherited[record] = None if claim.deleted else claim.prerequisites


def _is_left_to_bos(claim: Claim, entry: RecordEntry) -> bool:
    """Say whether BOS takes back a state that it sent of a broker deal, though the kind has gone to the service.

    The entities may say nothing of a change that did not last, so the service's claim stays older than that state.
    """
    last, ours = entry.last, entry.placed
    if not (last and ours and claim.owner == last.owner == "bos"):
        return False
    return claim.says_the_same_as(ours) and not claim.says_the_same_as(last)


def _is_overtaken(claim: Claim, other: Claim) -> bool:
    return claim.at < other.at or (other.deleted and claim.is_superseded)
