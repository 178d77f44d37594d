"""Treasury reporting on a real database, with a folder for BOS's topics and for its own."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import count

from sqlalchemy import text

from dfo_debezium import BosSettings
from dfo_debezium.bos import TABLES
from dfo_debezium.testing import a_change
from dfo_runner.settings import Settings
from dfo_runner.treasury import import_history, open_entities
from dfo_trade_engine.events.topics import Topics
from dfo_trade_engine.testing import FakeClock
from dfo_trade_engine.treasury.entities import BranchPeriod
from tests.system.commands import local_variables

LAYOUTS = {table.name: BosSettings().layout(table) for table in TABLES}
TERMS = {
    "provider": "Citi",
    "buy_currency": "GBP",
    "buy_amount": Decimal("250000.00"),
    "sell_currency": "USD",
    "sell_amount": Decimal("316250.00"),
    "rate": Decimal("1.2650"),
    "trade_date": date(2024, 3, 4),
    "value_date": date(2024, 9, 6),
    "is_mirror": False,
    "created_at": datetime(2024, 1, 1, tzinfo=UTC),
}


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


def period(client, branch, start, end=None):
    return BranchPeriod(client_id=client, branch=branch, valid_from=day(start), valid_to=end and day(end))


class Bos:
    """Makes change events, each later in the log than the last."""

    def __init__(self):
        self._positions = count(1)

    def change(self, table, op, row_id, on=0, **row):
        change = a_change(LAYOUTS[table], op, {"id": row_id, **row}, lsn=next(self._positions), at=day(on))
        # A folder's lines have no key, so a deletion must name its row.
        before = json.dumps({"id": row_id} if op == "d" else None).encode()
        return change._replace(value=change.value.replace(b'"before":null', b'"before":' + before))

    def client(self, name, branch, on=0, op="c"):
        return self.change("client", op, name, on, branch=branch)

    def trade(self, name, client, on, forward=None):
        table, row_id = name.split(":")
        return self.change(table, "c", row_id, on, client_id=client, created_at=day(on), forward_id=forward)

    def deal(self, deal, op="c", **terms):
        return self.change("broker_deal", op, deal, **TERMS | terms)

    def allocation(self, number, deal, trade, on=0, op="c"):
        kind, trade_id = trade.split(":")
        row = {"broker_deal_id": deal, "trade_kind": kind, "trade_id": trade_id, "allocated_at": day(on)}
        return self.change("broker_deal_allocation", op, number, on, **row)


class Reporter:
    def __init__(self, folder, engine):
        self.engine, self.out, self.clock = engine, folder / "out", FakeClock(day(100))
        self.out.mkdir(exist_ok=True)
        self.variables = local_variables(folder) | {"DFO_DATABASE_URL": engine.url.render_as_string(False)}
        self.settings = Settings(self.variables)

    def write(self, *changes):
        for change in changes:
            with (self.out / f"{change.topic}.jsonl").open("ab") as file:
                file.write(change.value + b"\n")

    def run(self, *changes):
        self.write(*changes)
        with open_entities(self.settings, engine=self.engine, clock=self.clock) as service:
            return service.run(once=True)

    def load(self, *periods):
        return import_history(self.settings, periods, engine=self.engine)

    @property
    def events(self):
        file = self.out / f"{Topics().broker_deal_entities}.jsonl"
        return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []

    @property
    def view(self):
        with self.engine.connect() as connection:
            rows = connection.execute(
                text("SELECT broker_deal_id, entity, branch, waits_for FROM dfo_broker_deal_entities")
            )
            return {deal: tuple(rest) for deal, *rest in rows}
