"""Validates one raw ICE leg and maps it to Ebury's terms."""

from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256
from typing import Any

from dfo_trade_engine.events.codec import unstructure
from dfo_trade_engine.events.exact_json import JsonObject, dumps_sorted
from dfo_trade_engine.events.ice_trade_failure import LegReference, Violation, quote
from dfo_trade_engine.events.ice_trade_update import Client, Ebury, LiquidityProvider
from dfo_trade_engine.feed.domain import rules
from dfo_trade_engine.feed.domain.directory import Directory, Party
from dfo_trade_engine.feed.domain.identifiers import identify
from dfo_trade_engine.feed.domain.leg import MappedLeg, RawLeg, Rejection, TradeLeg
from dfo_trade_engine.feed.domain.limits import MAX_EVENT_BYTES, MAX_NESTING, MAX_VIOLATIONS
from dfo_trade_engine.feed.domain.reading import TooDeepError, read_leg
from dfo_trade_engine.feed.domain.settings import MappingSettings
from dfo_trade_engine.feed.domain.violations import violation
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
    if not isinstance(raw, dict):
        return unreadable("it is not a JSON object")
    found: list[Violation] = []
    try:
        leg = read_leg(raw, settings, now, last_read, found)
    except TooDeepError:
        return unreadable(f"it is nested more than {MAX_NESTING} levels deep")
    if leg.leg_id is None:
        found.append(violation("unreadable", "tradeLegId", None, "it has no tradeLegId"))
    id_ = identify(leg, settings, found)
    party = _party(leg, directory, settings, found)
    portfolio = rules.portfolio_parts(leg.book, settings.portfolio_pattern)
    if portfolio is None:
        found.append(violation("portfolio-format", "bookName", leg.book))
    found += rules.dates_are_in_order(leg)
    found = _first_of_each_field(found) if found else found
    for rule in settings.rules:
        found += rules.apply_own_rule(rule, leg)
    if found:
        return _reject(leg, id_, found)
    assert id_ and party and portfolio is not None
    return _accept(leg, id_, party, portfolio, settings)


def unreadable(reason: str) -> Rejection:
    return Rejection(violations=(violation("unreadable", "", None, reason),))


def content_of(ebury: Ebury, creation_time: datetime, ice: JsonObject) -> bytes:
    """Return an event's content in a form that ignores the order of keys."""
    return dumps_sorted([unstructure(ebury), creation_time, ice])


def hash_of(content: bytes) -> bytes:
    return sha256(content).digest()[:16]


def reference_to(leg: TradeLeg) -> LegReference:
    return LegReference(
        trade_id=leg.ice.get("tradeId"),
        trade_code=leg.trade_code,
        trade_type=quote(leg.ice.get("tradeType")),
        book_name=leg.book,
        counterparty=leg.counterparty,
        last_update_time=leg.updated_at,
        expiry_date=leg.expiry_date,
        delivery_date=leg.delivery_date,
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
        content = content_of(ebury, leg.created_at, ice)
    except (UnicodeEncodeError, TypeError):
        return _reject(leg, id_, unreadable("it holds a value that is not valid Unicode or JSON").violations)
    if len(content) + _ENVELOPE_BYTES > MAX_EVENT_BYTES:
        return _reject(leg, id_, [violation("too-large", "")])
    return MappedLeg(
        id=id_,
        creation_time=leg.created_at,
        last_update_time=leg.updated_at,
        ebury=ebury,
        ice=ice,
        content_hash=hash_of(content),
        source=leg,
    )


def _reject(leg: TradeLeg, id_: EburyLegId | None, found: Iterable[Violation]) -> Rejection:
    return Rejection(violations=tuple(found), id=id_, reference=reference_to(leg), source=leg)


def _first_of_each_field(found: list[Violation]) -> list[Violation]:
    """A value that cannot be read also looks absent, and one violation says enough.

    They are sorted so that the order of ICE's keys cannot make an unchanged failure look changed.
    """
    first = {each.field: each for each in reversed(found)}
    return [first[field] for field in sorted(first)][:MAX_VIOLATIONS]


def _without(node: dict[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    node = dict(node)
    for path in paths:
        key, _, rest = path.partition(".")
        if not rest:
            node.pop(key, None)
        elif isinstance(node.get(key), dict):
            node[key] = _without(node[key], [rest])
    return node
