"""Who reports, what is in scope, and on which clocks. Each field is a `DFO_REGULATORY_*` variable."""

import re
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from attrs import frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.trade_update import ProductType
lazy from dfo_trade_engine.regulatory.domain.identifiers import is_lei  # Needs the `regulatory` extra.


@frozen(kw_only=True)
class RegulatorySettings:
    lei: str
    """The executing firm's."""
    country: str
    """Of the branch that keeps the client relationships."""
    submitter_lei: str = ""
    mode: Literal["shadow", "live"] = "shadow"
    stream: str = "regulatory"
    excluded_products: tuple[ProductType, ...] = ("spot",)
    exclude_commercial_forwards: bool = True
    exclude_without_venue_underlying: bool = True
    internal_seconds: float = 900
    internal_warning_seconds: float = 300
    legal_warning_seconds: float = 4 * 3600
    timezone: str = "Europe/London"
    close_hour: int = 24
    holidays: tuple[str, ...] = ()
    skew_seconds: float = 1
    reports_per_minute: int = 1_000
    batch_size: int = 1_000

    def __attrs_post_init__(self) -> None:
        _require(is_lei(self.lei), "lei", "must be an LEI in capitals, with the right check digits")
        _require(is_lei(self.submitter), "submitter_lei", "must be an LEI in capitals, with the right check digits")
        _require(bool(re.fullmatch("[A-Z]{2}", self.country)), "country", "must be two capitals, such as GB")
        _require(1 <= self.close_hour <= 24, "close_hour", "must be from 1 to 24")
        _require(1 <= self.batch_size <= 10_000, "batch_size", "must be from 1 to 10000")
        _require(self.reports_per_minute > 0, "reports_per_minute", "must be above 0")
        for name in ("internal_seconds", "internal_warning_seconds", "legal_warning_seconds", "skew_seconds"):
            _require(getattr(self, name) <= 86_400, name, "must be at most 86400")
        try:
            ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            _require(False, "timezone", "must be an IANA time zone such as Europe/London")
        try:
            list(map(date.fromisoformat, self.holidays))
        except ValueError:
            _require(False, "holidays", "must be dates such as 2025-12-25")

    @property
    def submitter(self) -> str:
        return self.submitter_lei or self.lei


def _require(holds: bool, name: str, complaint: str) -> None:
    if not holds:
        raise SettingsError(f"DFO_REGULATORY_{name.upper()} {complaint}.")
