"""Where the events go."""

from attrs import frozen


@frozen(kw_only=True)
class Topics:
    ice_trade_updates: str = "ebury.dfo.ice-trade-updates"
    ice_trade_failures: str = "ebury.dfo.ice-trade-failures"
    trade_updates: str = "ebury.dfo.trade-updates"
    broker_deal_entities: str = "ebury.treasury.broker-deal-entities"
    bos_instruments: str = "ebury.treasury.bos-serialised-instruments"
    quantum_outgoing: str = "ebury.treasury.quantum.outgoing"
