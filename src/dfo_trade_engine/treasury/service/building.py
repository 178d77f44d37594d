"""Builds instruments from BOS's change events, and from broker deals that have their entity and branch."""

from collections.abc import Mapping
from typing import Any

from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.broker_deal_entity import BrokerDealEburyEntity
from dfo_trade_engine.events.instrument import (
    AGGREGATE,
    CASH_FLOW,
    DEAL_SET,
    DEAL_SET_SPOT_BOOK,
    END_OF_DAY_RECON,
    FX_DEAL,
)
from dfo_trade_engine.treasury.service.claims import Claim, Share, as_fields

BROKER_DEAL = "brokerDeal"
DEAL_SUBTYPES = {
    "spot_deal": "spot",
    "forward_deal": "forward",
    "drawdown": "drawdown",
    "fx_settlement": "fxSettlement",
    "ndf_settlement": "ndfSettlement",
}
"""By table."""

_DEAL_FIELDS = {
    "counterparty": "client_id",
    "dealSet": "deal_set_id",
    # BOS records what the client buys, and Quantum what Ebury does.
    "buyCurrency": "sell_currency",
    "buyAmount": "sell_amount",
    "sellCurrency": "buy_currency",
    "sellAmount": "buy_amount",
    "rate": "rate",
    "tradeDate": "trade_date",
    "valueDate": "value_date",
}
_FLOW_FIELDS = {"cashAccount": "cash_account_id", "currency": "currency", "amount": "amount", "valueDate": "value_date"}
_REQUIRED = {DEAL_SET: {"name": "name"}, FX_DEAL: _DEAL_FIELDS, CASH_FLOW: _FLOW_FIELDS}
"""For each type, the column that each field is copied from."""
_TYPES = {"deal_set": DEAL_SET, "cash_flow": CASH_FLOW, **dict.fromkeys(DEAL_SUBTYPES, FX_DEAL)}


def claim_of_change(change: RowChange) -> Claim:
    type_, row = _TYPES[change.table], change.values
    if change.committed_at is None:
        raise InputError(f"A change of {change.table} does not say when it was made.")
    deleted = change.operation == "delete" or (row.get("status") or "").strip().lower() == "cancelled"
    columns = {} if change.operation == "delete" else _REQUIRED[type_]
    fields = as_fields({name: row.get(column) for name, column in columns.items()} | {"deal": _parent(row)})
    lacks = () if deleted else tuple(column for name, column in columns.items() if not fields.get(name))
    subtype = DEAL_SUBTYPES.get(change.table) or row.get("kind") or ""
    return Claim(
        owner="service",
        type=type_,
        subtype=subtype,
        id=change.key if type_ == FX_DEAL else change.id,
        fields=fields,
        at=change.committed_at,
        source=f"{change.key}@{change.position or change.committed_at.isoformat()}",
        deleted=deleted,
        is_snapshot=change.operation == "snapshot",
        born=row.get("created_at"),
        lacks=lacks,
        shares=() if deleted or lacks else _shares(type_, subtype, row),
    )


def claim_of_broker_deal(event: BrokerDealEburyEntity) -> Claim:
    terms = event.terms
    fields = {
        "counterparty": terms.provider,
        "dealSet": terms.deal_set_id,
        "buyCurrency": terms.buy_currency,
        "buyAmount": terms.buy_amount,
        "sellCurrency": terms.sell_currency,
        "sellAmount": terms.sell_amount,
        "rate": terms.rate,
        "tradeDate": terms.trade_date,
        "valueDate": terms.value_date,
        "deal": event.trade.key if event.trade else None,
        "entity": event.entity,
        "branch": event.branch,
    }
    return Claim(
        owner="service",
        type=FX_DEAL,
        subtype=BROKER_DEAL,
        id=f"broker_deal:{event.id}",
        fields=as_fields(fields),
        at=event.changed_at,
        is_snapshot=event.is_snapshot,
        source=f"BrokerDealEburyEntity:{event.id}:{event.version}",
        deleted=event.status == "deleted",
        born=event.created_at,
    )


def _parent(row: Mapping[str, Any]) -> str | None:
    if row.get("forward_id"):
        return f"forward_deal:{row['forward_id']}"
    return f"{row.get('trade_kind')}:{row['trade_id']}" if row.get("trade_id") else None


def _shares(type_: str, subtype: str, row: Mapping[str, Any]) -> tuple[Share, ...]:
    if type_ == CASH_FLOW:
        day, currency, amount = row["value_date"], row["currency"], row["amount"]
        return (
            Share(AGGREGATE, subtype, day, row["cash_account_id"], currency, amount),
            Share(END_OF_DAY_RECON, "", day, row["cash_account_id"], currency, amount),
        )
    if (type_, subtype) == (FX_DEAL, "spot"):
        return (
            Share(DEAL_SET_SPOT_BOOK, "", row["trade_date"], "", row["sell_currency"], row["sell_amount"]),
            Share(DEAL_SET_SPOT_BOOK, "", row["trade_date"], "", row["buy_currency"], row["buy_amount"].copy_negate()),
        )
    return ()
