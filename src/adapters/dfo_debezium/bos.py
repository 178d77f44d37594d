"""Every table, topic and column that is read from BOS. Its real names are unknown, so an operator can change each."""

from attrs import Factory, frozen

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

TABLES = (SPOT_DEALS, FORWARD_DEALS)


@frozen(kw_only=True)
class BosSettings:
    topic_prefix: str = "bos.public."
    """What comes before a table's name in its topic's: the connector's `topic.prefix` and the database's schema."""
    names: dict[str, str] = Factory(dict)
    """BOS's name for each `table` or `table.column` that it does not call what we do."""
    decimals_are_strings: bool = False
    """Set it if the connector has `decimal.handling.mode=string` and sends no schemas."""
    timestamp_unit: TimeUnit | None = None
    """What `TIMESTAMP` columns count in, if the connector sends no schemas."""

    def __attrs_post_init__(self) -> None:
        known = {table.name for table in TABLES}
        known |= {f"{table.name}.{column}" for table in TABLES for column in (*table.key, *table.columns)}
        if unknown := sorted(self.names.keys() - known):
            raise SettingsError(f"DFO_BOS_NAMES renames {unknown[0]!r}, which is not a table or column that is read.")

    def layout(self, table: Table) -> Layout:
        prefix = f"{table.name}."
        return Layout(
            table=table,
            topic=self.topic_prefix + self.names.get(table.name, table.name),
            renamed={ours.removeprefix(prefix): name for ours, name in self.names.items() if ours.startswith(prefix)},
            encoding=Encoding(decimals_are_strings=self.decimals_are_strings, timestamp_unit=self.timestamp_unit),
        )
