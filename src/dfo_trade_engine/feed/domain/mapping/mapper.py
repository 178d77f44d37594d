"""Validates one raw ICE leg and maps it to Ebury's terms."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from dfo_trade_engine.events.exact_json import JsonObject
from dfo_trade_engine.events.ice_trade_failure import LegReference, Violation, quote
from dfo_trade_engine.events.ice_trade_update import Client, Ebury, LiquidityProvider, content_of
from dfo_trade_engine.feed.domain.mapping import rules
from dfo_trade_engine.feed.domain.mapping.directory import Directory, Party
from dfo_trade_engine.feed.domain.mapping.identifiers import identify
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, RawLeg, Rejection, TradeLeg, parsed, value_at
from dfo_trade_engine.feed.domain.mapping.limits import MAX_EVENT_BYTES, MAX_NESTING, MAX_VIOLATIONS
from dfo_trade_engine.feed.domain.mapping.parse import TooDeepError, read_leg
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.feed.domain.mapping.values import read_date
from dfo_trade_engine.feed.domain.mapping.violations import violation
from dfo_trade_engine.identifiers import EburyLegId

_MEANINGLESS_OUTSIDE_ICE = ("counterparty", "bookId")
_ENVELOPE_BYTES = 320
"""Room for what an event holds beside its content, at its longest."""


def map_leg(
    raw: RawLeg,
    directory: Directory,
    settings: MappingSettings,
    *,
    now: datetime,
    last_read: datetime | None = None,
) -> MappedLeg | Rejection:
    """Return the leg in Ebury's terms, or everything that is wrong with it. Bad data never raises.

    `last_read` is the time of this leg's previous state, if one is known. It decides which of two
    readings a zoneless time has in the hour that repeats each autumn.
    """
    try:
        raw = parsed(raw)
    except ValueError, ArithmeticError, RecursionError:
        return unreadable("its JSON is too deep, has an absurd number or is not UTF-8")
    if not isinstance(raw, dict):
        return unreadable("it is not a JSON object")
    found: list[Violation] = []
    try:
        leg = read_leg(raw, settings, now, last_read, found)
    except TooDeepError:
        return unreadable(f"it is nested more than {MAX_NESTING} levels deep")
    return _judged(leg, found, directory, settings)


def _judged(
    leg: TradeLeg, found: list[Violation], directory: Directory, settings: MappingSettings
) -> MappedLeg | Rejection:
    if leg.leg_id is None:
        found.append(violation("unreadable", "tradeLegId", None, "it has no tradeLegId"))
    id_ = identify(leg, settings, found)
    party = _party(leg, directory, settings, found)
    portfolio = rules.portfolio_parts(leg.book, settings.portfolio_pattern)
    if portfolio is None:
        found.append(violation("portfolio-format", "bookName", leg.book))
    found += rules.dates_out_of_order(leg)
    found = _first_of_each_field(found) if found else found
    for rule in settings.rules:
        found += rules.apply_own_rule(rule, leg)
    if found:
        return _reject(leg, id_, found)
    assert id_ and party and portfolio is not None
    return _accept(leg, id_, party, portfolio, settings)


def unreadable(reason: str) -> Rejection:
    return Rejection(violations=(violation("unreadable", "", None, reason),))


def reference_to(
    ice: JsonObject, trade_code: str | None, book: str | None, counterparty: str | None, updated_at: datetime | None
) -> LegReference:
    expiry, delivery = (value_at(ice, f"instrument.{key}") for key in ("expiryDate", "deliveryDate"))
    return LegReference(
        trade_id=ice.get("tradeId"),
        trade_code=trade_code,
        trade_type=quote(ice.get("tradeType")),
        book_name=book,
        counterparty=counterparty,
        last_update_time=updated_at,
        expiry_date=expiry and read_date(expiry),
        delivery_date=delivery and read_date(delivery),
    )


def _party(leg: TradeLeg, directory: Directory, settings: MappingSettings, found: list[Violation]) -> Party | None:
    if leg.counterparty is None:
        found.append(violation("counterparty-missing", "counterparty"))
        return None
    party = directory.resolve(leg.counterparty, settings.client_id_pattern)
    if isinstance(party, Violation):
        found.append(party)
        return None
    return party


def _accept(
    leg: TradeLeg, id_: EburyLegId, party: Party, portfolio: dict[str, str], settings: MappingSettings
) -> MappedLeg | Rejection:
    assert leg.trade_code and leg.created_at and leg.updated_at
    ebury = Ebury(
        client=party if isinstance(party, Client) else None,
        liquidity_provider=party if isinstance(party, LiquidityProvider) else None,
        trade_code=leg.trade_code,
        portfolio=dict(portfolio),
    )
    ice = JsonObject(_without(leg.ice, _MEANINGLESS_OUTSIDE_ICE + settings.omit_fields))
    try:
        content = content_of(leg.created_at, ebury, ice)
    except UnicodeEncodeError, TypeError:
        return _reject(leg, id_, unreadable("it holds a value that is not valid Unicode or JSON").violations)
    if len(content) + _ENVELOPE_BYTES > MAX_EVENT_BYTES:
        return _reject(leg, id_, [violation("too-large", "")])
    return MappedLeg(
        id=id_,
        creation_time=leg.created_at,
        last_update_time=leg.updated_at,
        ebury=ebury,
        ice=ice,
        content=content,
        source=leg,
    )


def _reject(leg: TradeLeg, id_: EburyLegId | None, found: Iterable[Violation]) -> Rejection:
    reference = reference_to(leg.ice, leg.trade_code, leg.book, leg.counterparty, leg.updated_at)
    return Rejection(violations=tuple(found), id=id_, reference=reference, source=leg)


def _first_of_each_field(found: list[Violation]) -> list[Violation]:
    """A value that cannot be read also looks absent, and one violation says enough.

    They are sorted so that the order of ICE's keys cannot make an unchanged failure look changed.
    """
    first = {each.field: each for each in reversed(found)}
    return [first[field] for field in sorted(first)][:MAX_VIOLATIONS]


def _without(node: dict[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    node = dict(node)
    for path in paths:
        if path in node:
            del node[path]
            continue
        key, _, rest = path.partition(".")
        if isinstance(node.get(key), dict):
            node[key] = _without(node[key], [rest])
    return node
