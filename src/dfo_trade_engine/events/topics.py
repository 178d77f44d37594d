"""Where the events go."""

from attrs import frozen


@frozen(kw_only=True)
class Topics:
    ice_trade_updates: str = "ebury.dfo.ice-trade-updates"
    ice_trade_failures: str = "ebury.dfo.ice-trade-failures"
    trade_updates: str = "ebury.dfo.trade-updates"
    quantum_outgoing: str = "ebury.treasury.quantum.outgoing"
