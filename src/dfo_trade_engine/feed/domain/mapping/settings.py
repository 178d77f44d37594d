"""The choices that decide what a leg maps to."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from hashlib import sha256
from typing import Literal
from zoneinfo import ZoneInfo

from attrs import Attribute, asdict, field, frozen, validators

from dfo_trade_engine.choices import choices
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.exact_json import dumps
from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.feed.domain.mapping.leg import TradeLeg
from dfo_trade_engine.validators import one_of

type LegIdSource = Literal["either", "leg-code", "ice-id"]
type Rule = Callable[[TradeLeg], Iterable[Violation]]
"""A check of your own. It must depend on the leg alone, and yields nothing for a leg that passes."""

_MAPPING_REVISION = 1
"""Raise this when a release maps some leg differently: every leg is then read again, behind the brake."""

_ALWAYS_PUBLISHED = ("tradeLegId", "lastUpdateTime")


def _pattern(_: object, attribute: Attribute[str], pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise SettingsError(f"{attribute.name} is not a regular expression: {error}.") from error


def _omissible(_: object, attribute: Attribute[tuple[str, ...]], paths: tuple[str, ...]) -> None:
    if needed := [path for path in paths if path in _ALWAYS_PUBLISHED]:
        raise SettingsError(f"{attribute.name} cannot include {needed[0]}, which every event needs.")


@frozen(kw_only=True, eq=False)
class MappingSettings:
    """A field is named by its path in the event's `ice` part, such as `customFields.TradeCode`."""

    timezone: ZoneInfo = field(validator=validators.instance_of(ZoneInfo))
    """The zone of ICE's zoneless times."""
    trade_code_field: str = "tradeCode"
    leg_code_field: str = "tradeLegCode"
    leg_id_source: LegIdSource = field(default="either", validator=one_of(choices(LegIdSource)))
    client_id_pattern: str = field(default=r"(?=.*[0-9])[A-Za-z0-9_-]+", validator=_pattern)
    portfolio_pattern: str = field(default=r".+", validator=_pattern)
    """Must match the whole of `bookName`. Its named groups become `ebury.portfolio`."""
    extra_currencies: tuple[str, ...] = ()
    extra_amount_fields: tuple[str, ...] = ()
    extra_time_fields: tuple[str, ...] = ("customFields.ExecutionTime",)
    """Turned into UTC where they hold a time, and otherwise left as they are."""
    omit_fields: tuple[str, ...] = field(default=(), validator=_omissible)
    rules: tuple[Rule, ...] = ()

    @cached_property
    def digest(self) -> str:
        """Changes when the settings do. A rule counts by its name, since its code cannot be compared."""
        described = asdict(self, recurse=False) | {
            "timezone": str(self.timezone),
            "rules": [rule_name(rule) for rule in self.rules],
        }
        return sha256(dumps([_MAPPING_REVISION, described])).hexdigest()


def rule_name(rule: Rule) -> str:
    return getattr(rule, "__qualname__", type(rule).__qualname__)
