from attrs import field, frozen

from dfo_trade_engine.validators import above_zero, between


@frozen(kw_only=True)
class MonitorSettings:
    host: str = "127.0.0.1"
    """The endpoints ask for no login, so by default only this machine reaches them."""
    port: int = field(default=0, validator=between(0, 65_535))
    """0 takes a free port, so that commands on one machine do not collide."""
    stall_seconds: float = field(default=900, validator=above_zero())
    """How long work may show no sign of life before the process counts as stuck."""
    goal_seconds: float = field(default=900, validator=above_zero())
    """How long an edit in ICE may take to be published."""
