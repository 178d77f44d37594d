"""Is the zone right? A zoneless time can only be tested against a moment that is known."""

from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from dfo_trade_engine.clock import CLOCK_TOLERANCE
from dfo_trade_engine.feed.checking.findings import Finding, Question
from dfo_trade_engine.feed.checking.searches import Stamped

ZONE = Question("time-zone")

_SETTING = "DFO_ICE_TIMEZONE"
_JUST_NOW = timedelta(minutes=10)
_ZONE_STEP = timedelta(minutes=15)
_FURTHEST_OFFSET = timedelta(hours=14)
_HOW_TO_PROVE = "To settle it, edit a leg in ICE and run `dfo check --edited LEG_ID` within ten minutes."


def check_zone(legs: Sequence[Stamped], zone: ZoneInfo, now: datetime, *, searches_agree: bool) -> Finding:
    if legs and all(leg.has_offset for leg in legs):
        if searches_agree:
            return ZONE.ok(f"ICE's times carry an offset, and searches written in {zone} find them.")
        return ZONE.cannot_tell("ICE's times carry an offset, so only searches use the zone. See window-filter.")
    # A leg that is further ahead than any zone could put it is a mistyped one.
    plausible = [leg for leg in legs if _offset_if_new(leg, zone, now) <= _FURTHEST_OFFSET]
    if not plausible:
        return ZONE.cannot_tell(f"No leg with a readable time was found. {_HOW_TO_PROVE}")
    newest = max(plausible, key=lambda leg: leg.updated_at)
    minutes = (newest.updated_at - now) / timedelta(minutes=1)
    if newest.updated_at - now > CLOCK_TOLERANCE:
        return ZONE.failed(
            f"Read in {zone}, leg {newest.leg_id} was updated {minutes:.0f} minutes from now. "
            "ICE's zone lies further east, unless this machine's clock is behind.",
            _SETTING,
        )
    return ZONE.cannot_tell(
        f"Read in {zone}, the newest edit is {abs(minutes):,.0f} minutes old, as it could be in a wrong zone too. "
        + _HOW_TO_PROVE
    )


def check_zone_by_edit(leg: Stamped | None, zone: ZoneInfo, now: datetime) -> Finding:
    """Judge by a leg that the operator has just edited."""
    if leg is None:
        return ZONE.cannot_tell("ICE did not return the edited leg with readable times. Give its tradeLegId.")
    if -CLOCK_TOLERANCE <= now - leg.updated_at <= _JUST_NOW:
        return ZONE.ok(
            f"Read in {zone}, leg {leg.leg_id} was updated just now. "
            "That proves today's offset, so check again after the clocks change."
        )
    offset = _offset_if_new(leg, zone, now)
    if abs(offset) > _FURTHEST_OFFSET:
        return ZONE.cannot_tell(
            f"Leg {leg.leg_id} was not updated just now in any zone. If it was edited, ask ICE why its "
            "lastUpdateTime stood still: only the daily reconciliation would find such an edit."
        )
    return ZONE.failed(
        f"If leg {leg.leg_id} was edited just now, ICE's clock is at {timezone(offset)}, which {zone} is not.", _SETTING
    )


def _offset_if_new(leg: Stamped, zone: ZoneInfo, now: datetime) -> timedelta:
    """Return the offset from UTC under which the leg's written time would be the last few minutes."""
    ahead = leg.updated_at.astimezone(zone).replace(tzinfo=now.tzinfo) - now
    return (ahead + _JUST_NOW) // _ZONE_STEP * _ZONE_STEP
