"""The checks on a leg that has been read."""

import re
from functools import lru_cache
from itertools import islice

from dfo_trade_engine.events.ice_trade_failure import Violation, quote
from dfo_trade_engine.feed.domain.mapping.leg import TradeLeg
from dfo_trade_engine.feed.domain.mapping.settings import Rule, rule_name
from dfo_trade_engine.feed.domain.mapping.violations import violation

_VIOLATIONS_PER_RULE = 10
_LONGEST_MESSAGE = 1_000


@lru_cache(maxsize=4_096)
def portfolio_parts(book: str | None, pattern: str) -> dict[str, str] | None:
    """Return the named parts of a portfolio's name, or None if it is not of the agreed form."""
    match = book and (re.fullmatch(pattern, book) or re.fullmatch(pattern, book.upper()))
    if not match:
        return None
    return {name: part for name, part in match.groupdict().items() if part is not None}


def dates_out_of_order(leg: TradeLeg) -> list[Violation]:
    """A leg is traded, then expires, then delivers."""
    traded, expires, delivers, found = leg.trade_date, leg.expiry_date, leg.delivery_date, []
    if traded and expires and expires < traded:
        found.append(violation("date-order", "instrument.expiryDate", expires, f"the trade date, {traded}"))
    if expires and delivers and delivers < expires:
        found.append(violation("date-order", "instrument.deliveryDate", delivers, f"the expiry date, {expires}"))
    elif traded and delivers and delivers < traded:
        found.append(violation("date-order", "instrument.deliveryDate", delivers, f"the trade date, {traded}"))
    return found


def apply_own_rule(rule: Rule, leg: TradeLeg) -> list[Violation]:
    """Run a user's rule. One that raises on a leg holds back that leg and no other."""
    try:
        return [_publishable(each) for each in islice(rule(leg), _VIOLATIONS_PER_RULE)]
    except Exception as error:  # noqa: BLE001
        return [violation("rule-failed", "", rule_name(rule), f"{type(error).__name__}: {error}")]


def _publishable(found: Violation) -> Violation:
    """A rule may quote anything in a leg, and a failure that cannot be sent would hold up every event behind it."""
    return Violation(
        code=quote(found.code) or "",
        field=quote(found.field) or "",
        value=quote(found.value),
        message=quote(found.message, _LONGEST_MESSAGE) or "",
    )
