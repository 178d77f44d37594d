"""What people get wrong when they edit a leg by hand. Each mistake makes a valid leg invalid."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from dfo_sandbox.ice.legs import Changes, Leg, value_at


@frozen(kw_only=True)
class Mistake:
    description: str
    changes: Mapping[str, Any]

    def correction(self, leg: Leg) -> Changes:
        """Return the changes that will undo this mistake, given the leg before it."""
        return {path: value_at(leg, path) for path in self.changes}


def _mistake(description: str, path: str, value: str | None) -> Mistake:
    return Mistake(description=description, changes={path: value})


MISTAKES = {
    "trade-code-missing": _mistake("cleared the trade code", "tradeCode", None),
    "trade-code-format": _mistake("typed 'EBFX-TBC' as the trade code", "tradeCode", "EBFX-TBC"),
    "counterparty-missing": _mistake("cleared the counterparty", "counterparty", None),
    "counterparty-unknown": _mistake("misspelt the counterparty", "counterparty", "Nortwind Improts"),
    "portfolio-format": _mistake("blanked the portfolio", "bookName", " "),
    "amount-invalid": _mistake("typed '1.000,50' as the notional", "instrument.notional", "1.000,50"),
    "currency-invalid": _mistake("typed 'EUT' as the currency", "instrument.notionalCurrency", "EUT"),
    "date-invalid": _mistake("typed 30 February as the expiry", "instrument.expiryDate", "2025-02-30"),
    "date-order": _mistake("typed 2002 as the year of delivery", "instrument.deliveryDate", "2002-01-15"),
    "timestamp-invalid": _mistake("overwrote the creation time", "creationTime", "last Tuesday"),
}
"""By the code of the violation that each should cause."""
