"""Tells a mistake made in bulk from the day's ordinary changes."""

from collections.abc import Callable, Sequence

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.events.ice_trade_update import Client
from dfo_trade_engine.feed.domain.ledger.outcomes import Outcome, Valid
from dfo_trade_engine.feed.domain.ledger.records import Drastic, LedgerEntry
from dfo_trade_engine.feed.domain.mapping.directory import Directory, Party


@frozen(kw_only=True)
class BrakeLimits:
    legs: int = 200
    """More drastic changes than this always need an operator."""
    small_book_legs: int = 20
    small_book_percent: int = 5
    """So do more than `small_book_legs`, if that is over this share of the book."""

    def exceeded_by(self, legs: int, book_size: Callable[[], int]) -> bool:
        if legs > self.legs:
            return True
        return legs > self.small_book_legs and legs * 100 > book_size() * self.small_book_percent


def drastic_change(outcome: Outcome, published: Sequence[LedgerEntry], *, already_failed: bool) -> Drastic | None:
    """Say what is drastic, if anything, in applying the outcome to a leg that is published as given."""
    for entry in published:
        if outcome.id not in (None, entry.id):
            return "replaced"
        if isinstance(outcome, Valid):
            if outcome.client_id != entry.client_id:
                return "moved"
        elif not already_failed:
            return "failed" if outcome.reference else "unreadable"
    return None


def drastic_names(old: Directory, new: Directory, client_id_pattern: str) -> set[str]:
    """Return the names whose legs the new directory would fail or move to another client."""
    return {
        name
        for name in old.names_changed_in(new)
        if _harms(old.resolve(name, client_id_pattern), new.resolve(name, client_id_pattern))
    }


def _harms(old: Party | Violation, new: Party | Violation) -> bool:
    if isinstance(old, Violation):
        return False
    return isinstance(new, Violation) or (old != new and Client in (type(old), type(new)))
