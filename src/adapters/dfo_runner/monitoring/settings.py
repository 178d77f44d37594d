from typing import Any

from attrs import Attribute, field, frozen

from dfo_trade_engine.errors import SettingsError


def _port(_: object, attribute: Attribute[Any], port: int) -> None:
    if port > 65_535:
        raise SettingsError(f"{attribute.name} must be from 0 to 65535.")


def _positive(_: object, attribute: Attribute[Any], seconds: float) -> None:
    if seconds <= 0:
        raise SettingsError(f"{attribute.name} must be above 0.")


@frozen(kw_only=True)
class MonitorSettings:
    host: str = "127.0.0.1"
    """The endpoints ask for no login, so by default only this machine reaches them."""
    port: int = field(default=0, validator=_port)
    """0 takes a free port, so that commands on one machine do not collide."""
    stall_seconds: float = field(default=900, validator=_positive)
    """How long work may show no sign of life before the process counts as stuck."""
    goal_seconds: float = field(default=900, validator=_positive)
    """How long an edit in ICE may take to be published."""
