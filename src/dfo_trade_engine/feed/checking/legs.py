"""Would a sample of legs map, under these settings?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, Rejection, TradeLeg
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.identifiers import EburyLegId

TRADE_CODE, LEG_CODE = Question("trade-code"), Question("leg-code")
COLLISIONS, VALIDITY = Question("leg-ids"), Question("valid-legs")

_USUAL_SHARE = 0.95
_SETTING_BY_VIOLATION = {
    "trade-code": "DFO_MAPPING_TRADE_CODE_FIELD",
    "leg-code": "DFO_MAPPING_LEG_ID_SOURCE",
    "counterparty": "DFO_COUNTERPARTIES_FILE",
    "client-id-missing": "DFO_ICE_COUNTERPARTY_ID_KEY",
    "client-id-format": "DFO_MAPPING_CLIENT_ID_PATTERN",
    "portfolio": "DFO_MAPPING_PORTFOLIO_PATTERN",
    "timestamp-in-future": "DFO_ICE_TIMEZONE",
    "currency": "DFO_MAPPING_EXTRA_CURRENCIES",
}


def check_trade_code(legs: Sequence[TradeLeg], settings: MappingSettings) -> Finding:
    field, setting = settings.trade_code_field, "DFO_MAPPING_TRADE_CODE_FIELD"
    places = _places_of_codes(legs, digits=8)
    if better := _better_place(places, field, len(legs)):
        return TRADE_CODE.failed(better, setting)
    if not places:
        return TRADE_CODE.failed(f"No field of any of {len(legs):,} legs holds EBFX and 8 digits.", setting)
    return TRADE_CODE.ok(f"It is in {field} on {places[field]:,} of {len(legs):,} legs.")


def check_leg_code(legs: Sequence[TradeLeg], settings: MappingSettings) -> Finding:
    field, source = settings.leg_code_field, settings.leg_id_source
    if source == "ice-id":
        return LEG_CODE.ok("It is not used: ids come from the trade code and ICE's id.")
    places = _places_of_codes(legs, digits=11)
    if better := _better_place(places, field, len(legs)):
        return LEG_CODE.failed(better, "DFO_MAPPING_LEG_CODE_FIELD")
    if not places and source == "leg-code":
        return LEG_CODE.failed("Ids must come from a leg code, and no leg has one.", "DFO_MAPPING_LEG_ID_SOURCE")
    return LEG_CODE.ok(f"It is in {field} on {places[field]:,} of {len(legs):,} legs.")


def contested_ids(results: Iterable[MappedLeg | Rejection]) -> dict[EburyLegId, list[TradeLeg]]:
    """Return each id that several legs ask for, with those legs."""
    claims = defaultdict[EburyLegId, dict[object, TradeLeg]](dict)
    for result in results:
        if result.id and result.source:
            claims[result.id][result.source.leg_id] = result.source
    return {id_: list(legs.values()) for id_, legs in claims.items() if len(legs) > 1}


def check_collisions(results: Sequence[MappedLeg | Rejection]) -> Finding:
    named = sum(result.id is not None for result in results)
    if named < 2:
        return COLLISIONS.cannot_tell("Too few sampled legs have an id.")
    if not (contested := contested_ids(results)):
        return COLLISIONS.ok(f"No two of {named:,} sampled legs ask for one id.")
    losers = sum(len(legs) - 1 for legs in contested.values())
    id_, legs = next(iter(contested.items()))
    copied = all(leg.leg_code == id_ for leg in legs)
    message = (
        f"{losers:,} of {named:,} sampled legs would be held back for another's id. Legs {legs[0].leg_id} and "
        f"{legs[1].leg_id} both ask for {id_}, "
        + ("as they have one leg code." if copied else "which comes from the last three digits of ICE's id.")
        + " Give each its own leg code in ICE, or take ids from elsewhere."
    )
    finding = COLLISIONS.warning if 1 - losers / named >= _USUAL_SHARE else COLLISIONS.failed
    return finding(message, "DFO_MAPPING_LEG_ID_SOURCE")


def check_validity(results: Sequence[MappedLeg | Rejection]) -> Finding:
    rejections = [result for result in results if isinstance(result, Rejection)]
    valid = len(results) - len(rejections)
    message = f"{valid:,} of {len(results):,} sampled legs are valid ({1000 * valid // len(results) / 10:g}%)."
    if not rejections:
        return VALIDITY.ok(message)
    causes = Counter(code for each in rejections for code in sorted({v.code for v in each.violations})).most_common(3)
    message += f" Most often: {', '.join(f'{code} ({number:,})' for code, number in causes)}."
    settings = dict.fromkeys(
        setting for code, _ in causes for start, setting in _SETTING_BY_VIOLATION.items() if code.startswith(start)
    )
    if valid / len(results) >= _USUAL_SHARE:
        return VALIDITY.warning(f"{message} So few are likely slips, for support to fix in ICE.")
    finding = VALIDITY.warning if 2 * valid > len(results) else VALIDITY.failed
    return finding(message, *settings)


def _better_place(places: Counter[str], field: str, legs: int) -> str | None:
    for place, number in places.most_common(1):
        # The margin is for a field that merely repeats the code, and lacks a few typing slips.
        if number * _USUAL_SHARE > places[field]:
            return f"It is in {place} on {number:,} of {legs:,} legs, and in {field} on {places[field]:,}."
    return None


def _places_of_codes(legs: Iterable[TradeLeg], digits: int) -> Counter[str]:
    code = re.compile(rf"\s*EBFX[0-9]{{{digits}}}\s*", re.IGNORECASE)
    return Counter(path for leg in legs for path, text in _texts(leg.ice, "") if code.fullmatch(text))


def _texts(node: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in node.items():
        if isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _texts(value, f"{prefix}{key}.")
