"""Finds legs by an id as someone pasted it, from a mail, a spreadsheet, a log or a chat."""

import re
import unicodedata
from collections.abc import Collection

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.ice_trade_failure import quote
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.ports import FeedView

_CODE = re.compile(r"EBFX[-_]?([0-9]{8})(?:[-_/]?([0-9]{3}))?(?![0-9])")
_NUMBER = re.compile(r"(?:ICE|TRADE|LEG|ID|[\W_])*([0-9][0-9,]{0,24})(?:\.0+|:[0-9]+)?[\W_]*")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")
_LARGEST_ID = 2**63 - 1
_LEGS_OF_A_TRADE = 1000


def find_legs(feed: FeedView, pasted: str) -> list[IceLegId]:
    """Take an Ebury id, a trade code, or ICE's id of a leg or a trade. Raise `SettingsError` if it can be none."""
    text = "".join(each for each in unicodedata.normalize("NFKC", pasted) if each.isprintable() and each != " ").upper()
    if codes := {f"EBFX{trade}{leg}" for trade, leg in _CODE.findall(text)}:
        return sorted({leg_id for code in codes for leg_id in feed.legs_coded(code)})
    if _ROUNDED.search(text):
        raise SettingsError(f"A spreadsheet has rounded '{quote(pasted)}'. Format its cell as a number and copy again.")
    if number := _NUMBER.fullmatch(text):
        return sorted(_numbered(feed, number[1].replace(",", "")))
    # A failed leg keeps its trade code as it was typed.
    if text and (mistyped := feed.legs_coded(text.strip("'\""))):
        return sorted(mistyped)
    raise SettingsError(
        f"'{quote(pasted)}' is not an id. Give an Ebury id (EBFX and 11 digits), a trade code (EBFX and 8), "
        "or ICE's number for a leg or a trade."
    )


def _numbered(feed: FeedView, digits: str) -> Collection[IceLegId]:
    """ICE's own numbers come first, since ICE's leg 1 and EBFX…1 may be different legs."""
    number = int(digits)
    if number <= _LARGEST_ID and (legs := feed.legs_between(number, number) or _of_trade(feed, number)):
        return legs
    return {*feed.legs_coded(f"EBFX{digits}"), *feed.legs_coded(digits)}


def _of_trade(feed: FeedView, trade_id: int) -> Collection[IceLegId]:
    """ICE numbers a leg with its trade's id and three more digits. Only legs that name the trade are believed."""
    first = trade_id * _LEGS_OF_A_TRADE
    if first + _LEGS_OF_A_TRADE > _LARGEST_ID:
        return ()
    legs = feed.legs_between(first, first + _LEGS_OF_A_TRADE - 1)
    published = {each.ice_leg_id for each in feed.updates(legs) if each.ice.get("tradeId") == trade_id}
    return published | {leg_id for leg_id, each in feed.failures(legs).items() if each.leg.trade_id == trade_id}
