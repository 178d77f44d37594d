"""What Quantum should hold, worked out from the tables alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from dfo_sandbox.bos.database import Database, Row
from dfo_sandbox.quantum import Quantum

type Instruments = dict[tuple[str, str], dict[str, str]]
"""Each one's subtype and fields, by type and id."""

TRADES = {"spot_deal": "spot", "forward_deal": "forward", "drawdown": "drawdown"}


def instruments(database: Database) -> Instruments:
    """Return the records that BOS reports, in the order that it sends them."""
    return {(type_, id_): _as_text(fields) for type_, id_, fields in _records(database)}


def sums(database: Database) -> Instruments:
    """Return each day's aggregates and the two daily instruments, which this BOS does not report."""
    amounts: defaultdict[tuple[str, str, str, str, str], list[Decimal]] = defaultdict(list)
    for flow in database.tables["cash_flow"].values():
        for type_, subtype in (("aggregate", flow["kind"]), ("endOfDayRecon", "")):
            key = (type_, str(flow["value_date"]), subtype, flow["cash_account_id"], flow["currency"])
            amounts[key].append(flow["amount"])
    for deal in database.tables["spot_deal"].values():
        for side, sign in (("sell", 1), ("buy", -1)):
            key = ("dealSetSpotBook", str(deal["trade_date"]), "", "", deal[f"{side}_currency"])
            amounts[key].append(sign * deal[f"{side}_amount"])
    found: Instruments = {}
    for (type_, *parts), each in amounts.items():
        fields: Row = dict(zip(("businessDate", "subtype", "cashAccount", "currency"), parts, strict=True))
        fields["credits"] = f"{sum((one for one in each if one > 0), Decimal(0)).normalize():f}"
        fields["debits"] = f"{sum((-one for one in each if one < 0), Decimal(0)).normalize():f}"
        found[type_, "/".join(filter(None, parts))] = _as_text({**fields, "count": len(each)})
    return found


def differences(expected: Instruments, quantum: Quantum) -> list[str]:
    """Compare all of Quantum's records but those from ICE, and name whatever it rejected or was sent twice."""
    wanted = {f"{type_.upper()}:{id_}": fields for (type_, id_), fields in expected.items()}
    held = {
        record: _as_text({"subtype": stored.subtype, **stored.fields})
        for record, stored in quantum.records.items()
        if stored.subtype != "ice"
    }
    found = [
        f"{record} is {held.get(record)}, and should be {wanted.get(record)}."
        for record in sorted({*wanted, *held})
        if wanted.get(record) != held.get(record)
    ]
    found += [f"{each.file} was rejected: {each.reason}" for each in quantum.rejections]
    return found + [f"{quantum.double_imports} changes came twice."] * bool(quantum.double_imports)


def _records(database: Database) -> Iterator[tuple[str, str, Row]]:
    tables = database.tables
    for id_, party in (tables["client"] | tables["provider"]).items():
        yield "counterparty", id_, {"name": party["name"]}
    for id_, account in tables["cash_account"].items():
        yield "cashAccount", id_, {"counterparty": account["client_id"], "currency": account["currency"]}
        yield "bankAccountRule", id_, {"cashAccount": id_}
    for id_, deal_set in tables["deal_set"].items():
        yield "dealSet", id_, {"name": deal_set["name"]}
    for table, subtype in TRADES.items():
        for id_, deal in tables[table].items():
            forward = deal["forward_id"] and f"forward_deal:{deal['forward_id']}"
            fields = {"subtype": subtype, "counterparty": deal["client_id"], "deal": forward}
            yield "fxDeal", f"{table}:{id_}", fields | _terms(deal, buys="sell", sells="buy")
    for id_, deal in tables["broker_deal"].items():
        fields = {"subtype": "brokerDeal", "counterparty": deal["provider"], **_placement(database, deal)}
        yield "fxDeal", f"broker_deal:{id_}", fields | _terms(deal, buys="buy", sells="sell")
    for id_, flow in tables["cash_flow"].items():
        fields = {"subtype": flow["kind"], "cashAccount": flow["cash_account_id"], "currency": flow["currency"]}
        fields |= {"amount": flow["amount"], "valueDate": flow["value_date"]}
        yield "cashFlow", id_, fields | {"deal": f"{flow['trade_kind']}:{flow['trade_id']}"}


def _terms(deal: Row, *, buys: str, sells: str) -> Row:
    return {
        "dealSet": deal["deal_set_id"],
        "buyCurrency": deal[f"{buys}_currency"],
        "buyAmount": deal[f"{buys}_amount"],
        "sellCurrency": deal[f"{sells}_currency"],
        "sellAmount": deal[f"{sells}_amount"],
        "rate": deal["rate"],
        "tradeDate": deal["trade_date"],
        "valueDate": deal["value_date"],
    }


def _placement(database: Database, deal: Row) -> Row:
    allocations = database.where("broker_deal_allocation", broker_deal_id=deal["id"])
    if deal["is_mirror"] or not allocations:
        return {"entity": "EPUK", "branch": "EPUK-UK"}
    last = database.tables["broker_deal_allocation"][allocations[-1]]
    branch = database.tables[last["trade_kind"]][last["trade_id"]]["branch"]
    return {"entity": "EBU LP", "branch": branch, "deal": f"{last['trade_kind']}:{last['trade_id']}"}


def _as_text(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items() if value not in (None, "")}
