"""Translates changes to BOS's spot and forward deals."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any, Literal

from attrs import evolve

from dfo_trade_engine.consuming.changes import RowChange
from dfo_trade_engine.consuming.records import Incoming, Reader, Record
from dfo_trade_engine.errors import InputError
from dfo_trade_engine.events.trade_update import Counterparty, Execution, Lifecycle, Product, Settlement, TradeUpdate
from dfo_trade_engine.trades.terms import Gaps, check_amounts, exchanged, money, quoted
from dfo_trade_engine.trades.translating import Revision

type DealKind = Literal["spot", "forward"]

# A settled deal has run its course, which its value date already says.
_LIFECYCLES: dict[str, Lifecycle] = {"OPEN": "live", "SETTLED": "live", "CANCELLED": "terminated"}
_CURRENCY = re.compile(r"[A-Z]{3}").fullmatch
_PAIR = re.compile(r"([A-Z]{3})/?(?!\1)([A-Z]{3})").fullmatch


def bos_reader(kind: DealKind, changes: Reader[RowChange]) -> Reader[Revision]:
    """Return the reader of one table of deals, given that of its changes."""

    def translated(record: Record) -> Incoming[Revision] | None:
        if (incoming := changes(record)) is None:
            return None
        change = incoming.event
        trade_id = f"BOS-{kind.upper()}-{change.id}"
        revision = Revision(
            id=trade_id,
            position=change.position,
            is_snapshot=change.operation == "snapshot",
            at=change.committed_at,
            apply=partial(_state_after, trade_id, kind, change),
        )
        return Incoming(incoming.key, incoming.version, revision)

    return translated


def _state_after(trade_id: str, kind: DealKind, change: RowChange, last: TradeUpdate | None) -> TradeUpdate | None:
    if change.operation == "delete" or change.committed_at is None:
        return last and evolve(last, status="deleted")
    # Postgres leaves out only values that are long, and the other columns never are.
    unchanged = {"client_id": last.client_id, "trader": last.execution.trader} if last else {}
    try:
        return _translate(trade_id, kind, {**unchanged, **change.values}, change.committed_at)
    except KeyError as error:
        raise InputError(f"The change leaves out {error.args[0]}, whose earlier value is not known.") from error


def _translate(trade_id: str, kind: DealKind, deal: Mapping[str, Any], at: datetime) -> TradeUpdate:
    if not (client_id := (deal["client_id"] or "").strip()):
        raise InputError(f"{trade_id} has no client.")
    gaps = Gaps()
    return TradeUpdate(
        id=trade_id,
        version=0,
        idempotency_key="",
        status="active",
        source="BOS",
        creation_time=deal["created_at"],
        last_update_time=at,
        counterparty=Counterparty(role="client", id=client_id),
        package=None,
        portfolio={},
        lifecycle=gaps.require("lifecycle", _LIFECYCLES.get(_code(deal["status"])), deal["status"]) or "unknown",
        trade_date=gaps.require("tradeDate", deal["trade_date"]),
        execution=Execution(time=deal["executed_at"], trader=(deal["trader"] or "").strip() or None),
        product=_product(kind, deal, gaps),
        incomplete=tuple(gaps),
    )


def _product(kind: DealKind, deal: Mapping[str, Any], gaps: Gaps) -> Product:
    symbol = _PAIR(_code(deal["rate_symbol"]))
    rate = quoted((symbol[1], symbol[2]) if symbol else None, deal["rate"], gaps, "exchangeRate")
    buys, sells = (code if _CURRENCY(code := _code(deal[f"{side}_currency"])) else None for side in ("buy", "sell"))
    bought, sold = money(buys, deal["buy_amount"], gaps, "amounts"), money(sells, deal["sell_amount"], gaps, "amounts")
    first = second = None
    if buys and sells and buys != sells:
        first, second = exchanged("counterparty", (buys, sells), bought, sold)
        check_amounts(bought, sold, rate, gaps)
    else:
        gaps.require("sides", None, deal["buy_currency"] and deal["sell_currency"])
    if deal["trade_date"] and deal["value_date"] and deal["value_date"] < deal["trade_date"]:
        gaps.contradictory("valueDate", "The value date is before the trade date.")
    return Product(
        type=kind,
        notional=gaps.require("notional", {"BUY": bought, "SELL": sold}.get(_code(deal["fixed_side"]))),
        value_date=gaps.require("valueDate", deal["value_date"]),
        settlement=Settlement(type="delivery"),
        exchanged_currency1=first,
        exchanged_currency2=second,
        exchange_rate=rate,
    )


def _code(text: str | None) -> str:
    return (text or "").strip().upper()
