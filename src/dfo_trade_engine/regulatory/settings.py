"""Who reports, what is in scope, and on which clocks. Each field is a `DFO_REGULATORY_*` variable."""

import re
from datetime import date
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.events.trade_update import ProductType
from dfo_trade_engine.validators import A_DAY, above_zero, between, must_be, time_zone
lazy from dfo_trade_engine.regulatory.domain.identifiers import is_lei  # Needs the `regulatory` extra.

_AN_LEI = "an LEI in capitals, with the right check digits"
_dates = must_be("dates such as 2025-12-25", lambda days: all(map(date.fromisoformat, days)))


@frozen(kw_only=True)
class RegulatorySettings:
    PREFIX = "DFO_REGULATORY"

    # A lambda, so that importing this module does not import `is_lei`.
    lei: str = field(validator=must_be(_AN_LEI, lambda lei: is_lei(lei)))
    """The executing firm's."""
    country: str = field(validator=must_be("two capitals, such as GB", re.compile("[A-Z]{2}").fullmatch))
    """Of the branch that keeps the client relationships."""
    submitter_lei: str = field(default="", validator=must_be(_AN_LEI, lambda lei: not lei or is_lei(lei)))
    mode: Literal["shadow", "live"] = "shadow"
    stream: str = "regulatory"
    excluded_products: tuple[ProductType, ...] = ("spot",)
    exclude_commercial_forwards: bool = True
    exclude_without_venue_underlying: bool = True
    internal_seconds: float = field(default=900, validator=between(0, A_DAY))
    internal_warning_seconds: float = field(default=300, validator=between(0, A_DAY))
    legal_warning_seconds: float = field(default=4 * 3600, validator=between(0, A_DAY))
    timezone: str = field(default="Europe/London", validator=time_zone)
    close_hour: int = field(default=24, validator=between(1, 24))
    holidays: tuple[str, ...] = field(default=(), validator=_dates)
    skew_seconds: float = field(default=1, validator=between(0, A_DAY))
    reports_per_minute: int = field(default=1_000, validator=above_zero())
    batch_size: int = field(default=1_000, validator=between(1, 10_000))

    @property
    def submitter(self) -> str:
        return self.submitter_lei or self.lei
