"""What the translators are told, since the sources do not say."""

from attrs import frozen

from dfo_trade_engine.events.trade_update import Side


@frozen(kw_only=True)
class TradeSettings:
    """A field is named by its path in the `ice` part of the first topic's event."""

    sources: tuple[str, ...] = ("ice",)
    stream: str = "trades"
    """Names the translator's stored state and its Kafka group."""
    buy_sell_side: Side = "counterparty"
    """Whose side ICE's `buySell` describes. It cannot change once a trade has been published."""
    execution_time_field: str = "customFields.ExecutionTime"
    trader_field: str = "customFields.Trader"
    capacity_field: str = "customFields.Capacity"
    barrier_field: str = "instrument.barrier"
