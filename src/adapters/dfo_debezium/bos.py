"""Every table, topic and column that is read from BOS. Its real names are unknown, so an operator can change each."""

from attrs import frozen

from dfo_debezium.tables import Encoding, Kind, Layout, Table, TimeUnit
from dfo_trade_engine.errors import SettingsError

_DEAL: dict[str, Kind] = {
    "client_id": "text",
    # Buying and selling are the client's.
    "buy_currency": "text",
    "buy_amount": "decimal",
    "sell_currency": "text",
    "sell_amount": "decimal",
    # `buy` or `sell`: the amount that the client asked for.
    "fixed_side": "text",
    # Such as `GBPUSD`, for a rate in dollars to the pound.
    "rate_symbol": "text",
    "rate": "decimal",
    "trade_date": "date",
    "value_date": "date",
    # `open`, `settled` or `cancelled`.
    "status": "text",
    "created_at": "time",
    "executed_at": "time",
    "trader": "text",
}

SPOT_DEALS = Table(name="spot_deal", columns=_DEAL)
FORWARD_DEALS = Table(name="forward_deal", columns=_DEAL)
DRAWDOWNS = Table(name="drawdown", columns={**_DEAL, "forward_id": "text"})
FX_SETTLEMENTS = Table(name="fx_settlement", columns={**_DEAL, "forward_id": "text"})
NDF_SETTLEMENTS = Table(name="ndf_settlement", columns={**_DEAL, "forward_id": "text"})
TRADES = (SPOT_DEALS, FORWARD_DEALS, DRAWDOWNS, FX_SETTLEMENTS, NDF_SETTLEMENTS)

# Its `id` is the Ebury id that a deal has in `client_id`.
CLIENTS = Table(name="client", columns={"branch": "text"})
BROKER_DEALS = Table(
    name="broker_deal",
    columns={
        "provider": "text",
        # Buying and selling are Ebury's.
        "buy_currency": "text",
        "buy_amount": "decimal",
        "sell_currency": "text",
        "sell_amount": "decimal",
        "rate": "decimal",
        "trade_date": "date",
        "value_date": "date",
        "deal_set_id": "text",
        "is_mirror": "boolean",
        "created_at": "time",
    },
)
ALLOCATIONS = Table(
    name="broker_deal_allocation",
    # `trade_kind` is our name for the trade's table, such as `spot_deal`.
    columns={"broker_deal_id": "text", "trade_kind": "text", "trade_id": "text", "allocated_at": "time"},
)

DEAL_SETS = Table(name="deal_set", columns={"name": "text", "created_at": "time"})
# The treasury service alone needs a trade's deal set.
TRADES_IN_SETS = tuple(Table(name=each.name, columns={**each.columns, "deal_set_id": "text"}) for each in TRADES)
CASH_FLOWS = Table(
    name="cash_flow",
    columns={
        # Such as `payment` or `fee`.
        "kind": "text",
        "cash_account_id": "text",
        "currency": "text",
        # Above zero for a credit to the account, and below for a debit.
        "amount": "decimal",
        "value_date": "date",
        "trade_kind": "text",
        "trade_id": "text",
        "created_at": "time",
    },
)
# `read_at` is the moment as of which BOS read the states that are in `instruments`.
SERIALISED_INSTRUMENTS = Table(
    name="qus_serialised_instruments", columns={"instrument_type": "text", "instruments": "json", "read_at": "time"}
)

TABLES = (*TRADES_IN_SETS, CLIENTS, BROKER_DEALS, ALLOCATIONS, DEAL_SETS, CASH_FLOWS, SERIALISED_INSTRUMENTS)


@frozen(kw_only=True)
class BosSettings:
    topic_prefix: str = "bos.public."
    """What comes before a table's name in its topic's: the connector's `topic.prefix` and the database's schema."""
    names: tuple[str, ...] = ()
    """`table=name` or `table.column=name`, for each that BOS does not call what we do."""
    decimals_are_strings: bool = False
    """Set it if the connector has `decimal.handling.mode=string` and sends no schemas."""
    timestamp_unit: TimeUnit | None = None
    """What `TIMESTAMP` columns count in, if the connector sends no schemas."""

    def __attrs_post_init__(self) -> None:
        known = {table.name for table in TABLES}
        known |= {f"{table.name}.{column}" for table in TABLES for column in (*table.key, *table.columns)}
        for entry in self.names:
            ours, _, theirs = entry.partition("=")
            if ours.strip() not in known or not theirs.strip():
                raise SettingsError(f"DFO_BOS_NAMES has {entry!r}, which renames no table or column that is read.")

    def layout(self, table: Table) -> Layout:
        names = {ours.strip(): theirs.strip() for ours, _, theirs in (entry.partition("=") for entry in self.names)}
        prefix = f"{table.name}."
        return Layout(
            table=table,
            topic=self.topic_prefix + names.get(table.name, table.name),
            renamed={ours.removeprefix(prefix): name for ours, name in names.items() if ours.startswith(prefix)},
            encoding=Encoding(decimals_are_strings=self.decimals_are_strings, timestamp_unit=self.timestamp_unit),
        )
