"""Works out Ebury's id for a leg."""

import re

from dfo_trade_engine.events.ice_trade_failure import Violation
from dfo_trade_engine.feed.domain.mapping.leg import TradeLeg
from dfo_trade_engine.feed.domain.mapping.settings import MappingSettings
from dfo_trade_engine.feed.domain.mapping.violations import violation
from dfo_trade_engine.identifiers import EburyLegId

_TRADE_CODE = re.compile(r"EBFX[0-9]{8}")
_LEG_CODE = re.compile(r"EBFX[0-9]{11}")


def identify(leg: TradeLeg, settings: MappingSettings, found: list[Violation]) -> EburyLegId | None:
    """Return the id that the leg asks for, or add to `found` why it has none."""
    trade_code = _trade_code(leg, settings, found)
    leg_code = None if settings.leg_id_source == "ice-id" else leg.leg_code
    if leg_code is not None and _LEG_CODE.fullmatch(leg_code):
        if trade_code is None:
            return None
        if leg_code.startswith(trade_code):
            return EburyLegId(leg_code)
        found.append(violation("leg-code-mismatch", settings.leg_code_field, leg_code, trade_code))
    elif settings.leg_id_source == "leg-code":
        code = "leg-code-missing" if leg_code is None else "leg-code-format"
        found.append(violation(code, settings.leg_code_field, leg_code))
    elif trade_code is not None and leg.leg_id is not None:
        return EburyLegId(f"{trade_code}{leg.leg_id % 1000:03}")
    return None


def _trade_code(leg: TradeLeg, settings: MappingSettings, found: list[Violation]) -> str | None:
    if leg.trade_code is not None and _TRADE_CODE.fullmatch(leg.trade_code):
        return leg.trade_code
    code = "trade-code-missing" if leg.trade_code is None else "trade-code-format"
    found.append(violation(code, settings.trade_code_field, leg.trade_code))
    return None
