"""Decides whether a trade is reportable and, if it is, builds its report or gives every reason why it cannot."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from dfo_trade_engine.regulatory.domain.identifiers import is_country, is_currency, is_isin, is_lei, is_person
from dfo_trade_engine.regulatory.domain.records import Amount, Person, Report, Terms, Verdict
from dfo_trade_engine.regulatory.reference import Answer, Kind, Need, Reference
from dfo_trade_engine.regulatory.settings import RegulatorySettings

_NOTHING = Reference()
_MOST_DIGITS = 18
_EARLIEST_YEAR, _LATEST_YEAR = 1970, 2999


def needs_of(terms: Terms, settings: RegulatorySettings) -> list[Need]:
    if not terms.active or terms.product in settings.excluded_products:
        return []
    keys: dict[Kind, str | None] = {
        "counterparty": terms.counterparty,
        "instrument": terms.instrument,
        "trader": terms.trader,
    }
    return [(kind, key) for kind, key in keys.items() if key]


def assess(
    terms: Terms, answers: Mapping[Kind, Answer], corrections: Mapping[str, str], settings: RegulatorySettings
) -> Verdict:
    known = {kind: answer for kind, answer in answers.items() if isinstance(answer, Reference)}
    party, instrument = known.get("counterparty", _NOTHING), known.get("instrument", _NOTHING)
    if exclusion := _exclusion(terms, party, instrument, settings):
        return Verdict(exclusion=exclusion)
    if len(known) < len(answers) and "awaited" in answers.values():
        return Verdict()
    trader = known.get("trader", _NOTHING)
    lei, isin = corrections.get("lei", party.id), corrections.get("isin", instrument.id)
    capacity: Any = terms.capacity or ("" if terms.capacity_doubted else trader.capacity)
    problems = list(_problems_of_terms(terms, capacity))
    if not is_lei(lei):
        problems.append(_lacks("counterparty", terms.counterparty, answers, "LEI", lei))
    elif lei == settings.lei:
        problems.append("The counterparty has the firm's own LEI.")
    if not is_isin(isin):
        problems.append(_lacks("instrument", terms.instrument, answers, "ISIN", isin))
    if not (is_person(trader.id, trader.scheme) and is_country(trader.country)):
        problems.append(_lacks("trader", terms.trader, answers, "id, scheme and country", ""))
    if problems or not (terms.execution_time and terms.quantity and terms.price):
        return Verdict(problems=(*problems, *terms.doubts))
    report = Report(
        firm=settings.lei,
        counterparty=lei,
        firm_buys=terms.buyer == "ebury",
        client_branch=settings.country if terms.is_client else None,
        execution_time=terms.execution_time,
        capacity=capacity,
        quantity=terms.quantity,
        price=terms.price,
        isin=isin,
        trader=Person(id=trader.id, scheme=trader.scheme, country=trader.country),
        trader_decided=capacity == "DEAL" or "trader_decided" in corrections,
        package=terms.package,
    )
    return Verdict(report=report)


def is_plausible(moment: datetime) -> bool:
    return _EARLIEST_YEAR <= moment.year <= _LATEST_YEAR


def _exclusion(terms: Terms, party: Reference, instrument: Reference, settings: RegulatorySettings) -> str | None:
    if not terms.active:
        return "The trade was deleted or replaced."
    if terms.product in settings.excluded_products:
        return f"The product {terms.product} is out of scope."
    is_payment = party.scope == "commercial-payments" and terms.product == "forward" and terms.delivered
    if is_payment and terms.is_client and settings.exclude_commercial_forwards:
        return "It is a deliverable forward for commercial payments."
    if instrument.scope == "no-venue-underlying" and settings.exclude_without_venue_underlying:
        return "The instrument has no underlying that is traded on a venue."
    return None


def _problems_of_terms(terms: Terms, capacity: str) -> Iterator[str]:
    if terms.execution_time is None:
        yield "The execution time is not known."
    elif not is_plausible(terms.execution_time):
        yield f"The execution time is in the year {terms.execution_time.year}."
    if capacity not in ("DEAL", "MTCH", "AOTC"):
        yield "The capacity is not known to be DEAL, MTCH or AOTC."
    if terms.buyer is None:
        yield "The buyer is not known."
    if problem := _problem_of_amount("quantity", terms.quantity, decimals=5):
        yield problem
    elif terms.quantity and not terms.quantity[0]:
        yield "The quantity is zero."
    if problem := _problem_of_amount("price", terms.price, decimals=13):
        yield problem


def _problem_of_amount(name: str, amount: Amount | None, decimals: int) -> str | None:
    if amount is None:
        return f"The {name} is not known."
    number, currency = amount
    if not is_currency(currency):
        return f"The currency of the {name} is not three capitals."
    if number.is_signed() or not _fits(number, decimals):
        return f"The {name} is negative, or has over {_MOST_DIGITS} digits or {decimals} decimals."
    return None


def _fits(number: Decimal, decimals: int) -> bool:
    if abs(number.adjusted()) > 2 * _MOST_DIGITS:
        return False
    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0")
    return len(fraction) <= decimals and len(whole.lstrip("0") + fraction) <= _MOST_DIGITS


def _lacks(kind: Kind, key: str | None, answers: Mapping[Kind, Answer], what: str, found: str) -> str:
    if not key:
        return f"The trade does not identify its {kind}."
    if answers[kind] == "unavailable":
        return f"Reference data cannot be reached for the {kind} {key}."
    if answers[kind] == "unknown":
        return f"Reference data has no {kind} {key}."
    return f"Reference data has no valid {what} for the {kind} {key}{f': it gives {found:.60}' if found else ''}."
