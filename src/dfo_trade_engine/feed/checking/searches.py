"""Does a search list what a poll takes it to list?"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from dfo_trade_engine.clock import EARLIEST, LATEST
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.checking.probe import ANY_ZONE, Probe
from dfo_trade_engine.identifiers import IceLegId

WINDOW, CAP = Question("window-filter"), Question("search-cap")
QUERY_SETTINGS = ("DFO_ICE_WINDOW_QUERY", "DFO_ICE_TIME_FORMAT")

_APART = timedelta(minutes=2)
_WITNESSES = 3


class Stamped(NamedTuple):
    """A sampled leg whose times could be read."""

    leg_id: IceLegId
    created_at: datetime
    updated_at: datetime
    has_offset: bool

    @property
    def was_edited(self) -> bool:
        return self.updated_at - self.created_at > _APART


def ignores_window(probe: Probe) -> bool:
    """Search one time before any leg and one after all, since either bound may be the one that is ignored."""
    return any(probe.between(moment, moment) != set() for moment in (EARLIEST, LATEST - timedelta(days=400)))


def check_window(probe: Probe, legs: Sequence[Stamped]) -> Finding:
    """Search the very second in which some legs were last updated."""
    crowd = Counter(leg.updated_at for leg in legs)
    # A leg that is alone in its second cannot be hidden by a cap.
    witnesses = sorted(legs, key=lambda leg: (not leg.was_edited, crowd[leg.updated_at]))[:_WITNESSES]
    if not witnesses:
        return WINDOW.cannot_tell("No leg with a readable lastUpdateTime was found.")
    witnesses = [leg for leg in witnesses if leg.was_edited] or witnesses
    replies = {leg: probe.between(leg.updated_at, leg.updated_at) for leg in witnesses}
    listing = {leg: reply for leg, reply in replies.items() if reply is None or leg.leg_id in reply}
    # One witness may have been edited since it was fetched.
    if 2 * len(listing) <= len(witnesses):
        return _explain_absence(probe, next(leg for leg in witnesses if leg not in listing))
    for witness, reply in listing.items():
        start, end = probe.span(witness.updated_at - _APART, witness.updated_at + _APART).instants
        if strays := [leg for leg in legs if leg.leg_id in (reply or ()) and not start <= leg.updated_at <= end]:
            message = f"A search of one second also lists leg {strays[0].leg_id}, which was updated at another time."
            return WINDOW.failed(message, *QUERY_SETTINGS)
    if not witnesses[0].was_edited:
        return WINDOW.cannot_tell(
            "Searches heed their bounds, but no sampled leg has been edited, so they might go by creation time. "
            "Edit an old leg in ICE and check again."
        )
    return WINDOW.ok("An edited leg is listed in the second of its last update, and searches heed both bounds.")


def _explain_absence(probe: Probe, leg: Stamped) -> Finding:
    absent = f"Leg {leg.leg_id} is not listed in the second of its lastUpdateTime"
    if leg.was_edited and leg.leg_id in (probe.between(leg.created_at, leg.created_at) or ()):
        return WINDOW.failed(f"{absent}, but in that of its creation. Edits would be missed.", QUERY_SETTINGS[0])
    if leg.leg_id in (probe.between(leg.updated_at - ANY_ZONE, leg.updated_at + ANY_ZONE) or ()):
        message = f"{absent}, but within a day of it. ICE may read a query's times in another zone."
        return WINDOW.failed(message, "DFO_ICE_TIMEZONE", *QUERY_SETTINGS)
    return WINDOW.failed(f"{absent}. Edits would be missed.", *QUERY_SETTINGS)


def check_cap(probe: Probe, legs: Sequence[Stamped]) -> Finding:
    """Search all time in two parts and then whole. If the whole is cut short, the parts hold more than it does."""
    times = sorted({leg.updated_at for leg in legs})
    gaps = [(earlier, later) for earlier, later in pairwise(times) if later - earlier > timedelta(seconds=6)]
    if not gaps:
        return CAP.cannot_tell("That takes legs that were updated at different times.")
    earlier, later = gaps[len(gaps) // 2]
    middle = earlier + (later - earlier) / 2
    parts: set[IceLegId] = set()
    for bounds in ((EARLIEST, middle), (middle, LATEST), (EARLIEST, LATEST)):
        if (whole := probe.between(*bounds)) is None:
            return CAP.ok("ICE's replies grow past our own limit on their size, so no cap matters.")
        parts |= whole
    assert whole is not None
    # A leg that was deleted meanwhile is missing from the whole too, but can no longer be fetched.
    hidden = sorted(parts - whole)[:_WITNESSES]
    if not hidden or not probe.fetch(hidden, 1)[0]:
        return CAP.ok(f"One reply lists all {len(whole):,} legs. A higher cap cannot be seen, and would be handled.")
    cap = len(whole)
    if cap < probe.settings.trusted_below:
        message = f"ICE cuts a search to {cap:,} ids, and so short a reply is taken for whole. Set it to {cap}."
        return CAP.failed(message, "DFO_POLL_TRUSTED_BELOW")
    return CAP.ok(f"ICE cuts a search to {cap:,} ids. The feed notices that, and splits its searches.")
