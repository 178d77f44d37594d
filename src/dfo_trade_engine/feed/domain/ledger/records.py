"""What the feed remembers from one poll to the next."""

from datetime import datetime
from typing import Literal

from attrs import frozen

from dfo_trade_engine.clock import EARLIEST
from dfo_trade_engine.events.ice_trade_update import LegStatus
from dfo_trade_engine.identifiers import EburyLegId, IceLegId

type FollowUp = Literal["recheck", "held", "released"]
"""Why a leg needs another look, edited or not.

`recheck`: fetch it again. `held`: it has a drastic change that waits at the brake. `released`: fetch it
again and apply whatever is found.
"""

type Drastic = Literal["deleted", "replaced", "failed", "unreadable", "moved"]
"""A change that takes a trade away from consumers, leaves them with a stale one, or gives it to another client."""


@frozen(kw_only=True)
class LedgerEntry:
    """The last event of one Ebury id."""

    id: EburyLegId
    holder: IceLegId
    version: int
    status: LegStatus
    client_id: str | None
    content_hash: bytes
    event_time: datetime
    event: bytes


@frozen(kw_only=True)
class Sighting:
    """What we know of one ICE leg, valid or not."""

    leg_id: IceLegId
    updated_at: datetime = EARLIEST
    """The time of the last state accepted. A future or unreadable time leaves it as it was."""
    counterparty: str | None = None
    """The key under which the leg's counterparty is looked up."""
    book: str | None = None
    waits_for: EburyLegId | None = None
    """The id that the leg asks for while another leg holds it."""
    follow_up: FollowUp | None = None
    held_for: Drastic | None = None
    suspect_hash: bytes | None = None
    """Identifies a state, older than the accepted one, that ICE has been showing since `suspect_since`."""
    suspect_since: datetime | None = None
    presence: Literal["present", "missed", "overdue", "deleted"] = "present"
    """A leg is `missed` by one sweep, `overdue` after two running, and `deleted` once past the brake."""
    missed_in_sweep: int | None = None
