"""What the ledger needs of a mapped leg: small, so that a slice is cheap to keep and to pass between processes."""

from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from dfo_trade_engine.events.exact_json import loads_strictly
from dfo_trade_engine.events.ice_trade_failure import LegReference, Violation
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.domain.mapping.leg import MappedLeg, RawLeg, Rejection
from dfo_trade_engine.feed.domain.mapping.mapper import map_leg, reference_to
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.feed.domain.mapping.violations import violation
from dfo_trade_engine.identifiers import EburyLegId, IceLegId


class Valid(NamedTuple):
    id: EburyLegId
    updated_at: datetime
    counterparty: str | None
    book: str | None
    created_at: datetime
    client_id: str | None
    content: bytes
    content_hash: bytes


class Invalid(NamedTuple):
    id: EburyLegId | None
    violations: tuple[Violation, ...]
    reference: LegReference | None
    """None if nothing of the leg could be read."""

    @property
    def updated_at(self) -> datetime | None:
        return self.reference.last_update_time if self.reference else None

    @property
    def counterparty(self) -> str | None:
        return self.reference.counterparty if self.reference else None

    @property
    def book(self) -> str | None:
        return self.reference.book_name if self.reference else None


type Outcome = Valid | Invalid


def outcomes_of(
    directory: Directory, settings: MappingSettings, read: tuple[Mapping[IceLegId, RawLeg], datetime]
) -> dict[IceLegId, Outcome]:
    """Map some legs, given with the time at which they were read."""
    legs, now = read
    return {leg_id: outcome_of(map_leg(raw, directory, settings, now=now)) for leg_id, raw in legs.items()}


def outcome_of(result: MappedLeg | Rejection) -> Outcome:
    if isinstance(result, Rejection):
        return Invalid(result.id, result.violations, result.reference if result.source else None)
    leg, content = result.source, result.content
    return Valid(
        result.id,
        result.last_update_time,
        leg.counterparty,
        leg.book,
        result.creation_time,
        result.ebury.client_id,
        content,
        hash_of(content),
    )


def in_conflict(outcome: Outcome, holder: IceLegId) -> Invalid:
    conflict = violation("leg-id-conflict", "tradeLegCode", outcome.id, holder)
    if isinstance(outcome, Invalid):
        return outcome._replace(violations=(*outcome.violations, conflict))
    content = loads_strictly(outcome.content)
    trade_code = content["ebury"]["tradeCode"]
    reference = reference_to(content["ice"], trade_code, outcome.book, outcome.counterparty, outcome.updated_at)
    return Invalid(outcome.id, (conflict,), reference)


def hash_of(content: bytes) -> bytes:
    return sha256(content).digest()[:16]
