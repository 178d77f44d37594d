"""What people do in BOS. A trade is named as its table and id, as in `spot_deal:7004`."""

import json
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from dfo_sandbox.bos.database import Database, Row
from dfo_sandbox.bos.reporting import TRADES, Instruments, instruments

SERIALISED = "qus_serialised_instruments"
PROVIDER = "LP1"

_BRANCHES = ("EPUK-UK", "EBPB-ES", "EBPB-NL")
_RATE = Decimal("1.2650")
_ACTIONS = {("drawdown", "create"): "drawdown", ("drawdown", "delete"): "rollback", ("forward", "update"): "fixrate"}
_ACTIONS |= {("fee", "update"): "feeupdate", ("fee", "delete"): "cancelfee"}


class Bos(Database):
    def __init__(self, clock: Callable[[], datetime]) -> None:
        super().__init__(clock)
        self.tables["provider"][PROVIDER] = {"id": PROVIDER, "name": "Harbour Bank"}
        self._reported: Instruments = {}

    def add_client(self, branch: str = _BRANCHES[1]) -> str:
        id_ = f"EBPCLI{40_001 + len(self.tables['client'])}"
        self.tables["cash_account"][f"{id_}-GBP"] = {"id": f"{id_}-GBP", "client_id": id_, "currency": "GBP"}
        return self.insert("client", id=id_, name=f"Client {id_}", branch=branch)

    def add_deal_set(self) -> str:
        return self.insert("deal_set", name=f"Set {len(self.tables['deal_set']) + 1}")

    def book(self, table: str, client: str, deal_set: str, pounds: int = 1_000, **columns: Any) -> str:
        """The client buys pounds for dollars."""
        row = {"client_id": client, "branch": self.tables["client"][client]["branch"], "forward_id": None}
        row |= {"status": "open", "fixed_side": "buy", "rate_symbol": "GBPUSD", "executed_at": None, "trader": None}
        return f"{table}:{self.insert(table, **row | self._terms(deal_set, pounds) | columns)}"

    def draw_down(self, forward: str) -> str:
        row = self.row(forward)
        return self.book("drawdown", row["client_id"], row["deal_set_id"], forward_id=row["id"], branch=row["branch"])

    def hedge(self, deal_set: str, *, is_mirror: bool = False) -> str:
        terms = self._terms(deal_set, 5_000)
        return f"broker_deal:{self.insert('broker_deal', provider=PROVIDER, is_mirror=is_mirror, **terms)}"

    def allocate(self, broker_deal: str, trade: str) -> str:
        deal_id = self.row(broker_deal)["id"]
        return self.insert("broker_deal_allocation", broker_deal_id=deal_id, allocated_at=self.clock(), **_of(trade))

    def add_flow(self, trade: str, amount: str, kind: str = "payment", **columns: Any) -> str:
        row: Row = {"kind": kind, "cash_account_id": f"{self.row(trade)['client_id']}-GBP", "currency": "GBP"}
        row |= {"amount": Decimal(amount), "value_date": self.clock().date()}
        return f"cash_flow:{self.insert('cash_flow', **row | _of(trade) | columns)}"

    def amend(self, name: str, **columns: Any) -> None:
        self.update(*name.partition(":")[::2], **columns)

    def remove(self, name: str) -> None:
        """Delete a row, after all that refer to it."""
        table, _, id_ = name.partition(":")
        references: dict[str, list[tuple[str, Row]]] = {
            "deal_set": [(each, {"deal_set_id": id_}) for each in ("broker_deal", *TRADES)],
            "broker_deal": [("broker_deal_allocation", {"broker_deal_id": id_})],
            **{each: [("cash_flow", _of(name)), ("broker_deal_allocation", _of(name))] for each in TRADES},
        }
        references["forward_deal"].append(("drawdown", {"forward_id": id_}))
        for other, columns in references.get(table, ()):
            for each in self.where(other, **columns):
                self.remove(f"{other}:{each}")
        self.delete(table, id_)

    def row(self, name: str) -> Row:
        table, _, id_ = name.partition(":")
        return self.tables[table][id_]

    def serialise(self) -> None:
        """Write what has changed since the last time, in one row for each type."""
        now, rows = instruments(self), defaultdict(list)
        for key, fields in (self._reported | now).items():
            if now.get(key) != self._reported.get(key):
                change = "delete" if key not in now else "update" if key in self._reported else "create"
                action = _ACTIONS.get((fields.get("subtype", ""), change), change)
                rows[key[0]].append({"action": action, "id": key[1], **fields})
        for type_, each in rows.items():
            self.add_row(type_, each)
        self._reported = now

    def add_row(self, type_: str, contents: object) -> str:
        return self.insert(SERIALISED, instrument_type=type_, instruments=json.dumps(contents), read_at=self.clock())

    def do_something(self, random: Random) -> None:
        def any_of(*tables: str) -> str:
            return random.choice([f"{table}:{id_}" for table in tables for id_ in self.tables[table]])

        def id_of(table: str) -> str:
            return any_of(table).partition(":")[2]

        amount, yesterday = f"{random.choice((-1, 1)) * random.randint(1, 999)}.50", self.clock().date() - timedelta(1)
        deeds: list[Callable[[], object]] = [
            self.add_deal_set,
            lambda: self.add_client(random.choice(_BRANCHES)),
            lambda: self.amend(any_of("client"), branch=random.choice(_BRANCHES)),
            lambda: self.book("spot_deal", id_of("client"), id_of("deal_set"), random.randint(1, 9_999)),
            lambda: self.book("forward_deal", id_of("client"), id_of("deal_set")),
            lambda: self.draw_down(any_of("forward_deal")),
            lambda: self.hedge(id_of("deal_set"), is_mirror=random.random() < 0.2),
            lambda: self.allocate(any_of("broker_deal"), any_of(*TRADES)),
            lambda: self.add_flow(any_of(*TRADES), amount, random.choice(("payment", "fee"))),
            lambda: self.amend(any_of(*TRADES, "broker_deal"), rate=Decimal(random.randint(12_000, 13_000)) / 10_000),
            lambda: self.amend(any_of("spot_deal", "broker_deal"), deal_set_id=id_of("deal_set")),
            lambda: self.amend(any_of("cash_flow"), amount=Decimal(amount), value_date=yesterday),
            lambda: self.remove(any_of("deal_set", *TRADES, "broker_deal", "broker_deal_allocation", "cash_flow")),
        ]
        while True:
            try:
                random.choice(deeds)()
            except IndexError:  # There is nothing yet to do it to.
                continue
            return

    def _terms(self, deal_set: str, pounds: int) -> Row:
        today = self.clock().date()
        amounts = {"buy_amount": Decimal(f"{pounds}.00"), "sell_amount": round(pounds * _RATE, 2), "rate": _RATE}
        dates = {"trade_date": today, "value_date": today + timedelta(days=2)}
        return {"deal_set_id": deal_set, "buy_currency": "GBP", "sell_currency": "USD", **amounts, **dates}


def _of(trade: str) -> Row:
    table, _, id_ = trade.partition(":")
    return {"trade_kind": table, "trade_id": id_}
