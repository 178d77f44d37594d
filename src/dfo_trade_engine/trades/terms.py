"""Builds an event's terms from what a source gives, for every translator. Nothing is derived: a gap is noted."""

from decimal import Context, Decimal
from functools import cache
from typing import Literal

from dfo_trade_engine.events.trade_update import Gap, Money, Payment, Rate, Side

type Pair = tuple[str, str]

OTHER: dict[Side, Side] = {"ebury": "counterparty", "counterparty": "ebury"}

_EXACT = Context(prec=400)
_CENT, _ONE = Decimal("0.01"), Decimal(1)


@cache
def _gap(term: str, reason: Literal["missing", "invalid", "contradictory"], message: str) -> Gap:
    return Gap(term=term, reason=reason, message=message)


class Gaps(list[Gap]):
    """Why an event is incomplete."""

    def missing(self, term: str) -> None:
        self._note(_gap(term, "missing", f"The source does not give the {term}."))

    def invalid(self, term: str) -> None:
        self._note(_gap(term, "invalid", f"What the source gives for the {term} is not understood."))

    def contradictory(self, term: str, message: str) -> None:
        self._note(_gap(term, "contradictory", message))

    def require[T](self, term: str, value: T | None, written: object = None) -> T | None:
        """Return the value. If there is none, note that it is missing, or invalid if something was `written`."""
        if value is None:
            (self.missing if written is None else self.invalid)(term)
        return value

    def _note(self, gap: Gap) -> None:
        if all(each.term != gap.term for each in self):
            self.append(gap)


def money(currency: str | None, amount: Decimal | None, gaps: Gaps, term: str) -> Money | None:
    """Note an amount that is not positive: what its sign means is not known."""
    if amount is None or currency is None:
        return None
    if amount <= 0:
        gaps.invalid(term)
        return None
    return Money(currency=currency, amount=amount)


def quoted(pair: Pair | None, rate: Decimal | None, gaps: Gaps, term: str) -> Rate | None:
    """Return the price of the pair's first currency in its second."""
    if pair is None or rate is None or rate <= 0:
        return gaps.require(term, None, pair and rate)
    base, other = pair
    if base < other:
        return Rate(currency1=base, currency2=other, quote_basis="Currency2PerCurrency1", rate=rate)
    return Rate(currency1=other, currency2=base, quote_basis="Currency1PerCurrency2", rate=rate)


def payment(payer: Side, paid: Money | None) -> Payment | None:
    if paid is None:
        return None
    return Payment(payer=payer, receiver=OTHER[payer], currency=paid.currency, amount=paid.amount)


def exchanged(
    party: Side, currencies: Pair, bought: Money | None, sold: Money | None
) -> tuple[Payment | None, Payment | None]:
    """Return the payments, in alphabetical order of currency, of a party that buys the first of `currencies`."""
    received, paid = payment(OTHER[party], bought), payment(party, sold)
    return (received, paid) if currencies[0] < currencies[1] else (paid, received)


def check_amounts(one: Money | None, other: Money | None, rate: Rate | None, gaps: Gaps) -> None:
    """Note it unless both amounts are known and agree with the rate, to within the rounding of each."""
    if one is None or other is None:
        gaps.missing("amounts")
    elif rate is not None:
        base, term = (one, other) if one.currency == rate.base else (other, one)
        if base.currency != rate.base or term.currency != rate.term:
            gaps.contradictory("amounts", "The amounts are not in the currencies of the rate.")
        elif not _agree(base.amount, term.amount, rate.rate):
            gaps.contradictory("amounts", "The amounts do not agree with the rate.")


def _agree(base: Decimal, term: Decimal, rate: Decimal) -> bool:
    error = _EXACT.fma(base, rate, term.copy_negate()).copy_abs()
    return error <= _CENT or error <= _EXACT.fma(_rounding(base), rate, _rounding(term))


def _rounding(amount: Decimal) -> Decimal:
    """A whole amount may have been rounded to a whole unit, as yen are."""
    return _ONE if amount == amount.to_integral_value() else _CENT
