"""Books trades from tab-separated files that arrive in any order, so that no update comes before its creation.

    dfo migrate consuming
    python examples/create_before_update.py update updates.tsv
    python examples/create_before_update.py create trades.tsv

Each file has the columns Trade Id, Security and Quantity. `dfo held list trade-files` shows the updates that wait.
Run `review` on a timer: it applies the age limit, and carries out `dfo held replay` and `dfo held discard`.
"""

import json
from pathlib import Path

import click
from sqlalchemy import text

from dfo_files.table import Row, read_table
from dfo_postgres import SqlConsumerState, require_migrated
from dfo_postgres.consuming import SqlGate
from dfo_runner import Session, command, open_engine
from dfo_runner.cli.output import say
from dfo_runner.wiring import system_clock
from dfo_trade_engine.consuming.gate import Gate, GateItem

CREATE_TABLE = text("CREATE TABLE IF NOT EXISTS booked_trades (id text PRIMARY KEY, security text, quantity text)")
BOOK = {
    "create": text("INSERT INTO booked_trades VALUES (:id, :security, :quantity) ON CONFLICT DO NOTHING"),
    "update": text("UPDATE booked_trades SET security = :security, quantity = :quantity WHERE id = :id"),
}


def item_for(action: str, row: Row) -> GateItem:
    if not (trade := row["Trade Id"]):
        raise row.error("the Trade Id is blank.")
    payload = json.dumps({"action": action, "id": trade, "security": row["Security"], "quantity": row["Quantity"]})
    if action == "create":
        return GateItem(trade, payload.encode(), provides=(trade,))
    return GateItem(trade, payload.encode(), needs=(trade,))


@command
@click.argument("action", type=click.Choice([*BOOK, "review"]))
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
def main(session: Session, action: str, files: tuple[Path, ...]) -> None:
    if bool(files) == (action == "review"):
        raise click.UsageError("create and update take files, and review takes none.")
    items = [item_for(action, row) for file in files for row in read_table(file, ["Trade Id", "Security", "Quantity"])]
    with open_engine(session.settings) as engine:
        require_migrated(engine, ["consuming"])
        # One transaction, so an update leaves the gate only if it is booked.
        with SqlConsumerState(engine, "trade-files", SqlGate).work() as store:
            store.connection.execute(CREATE_TABLE)
            gate = Gate(store, system_clock)
            trades = [json.loads(item.payload) for item in (*gate.offer(items), *gate.review())]
            for trade in trades:
                store.connection.execute(BOOK[trade["action"]], trade)
            waiting = store.held.count("waiting")
    for trade in trades:
        say("{action} {id}: {quantity} of {security}".format_map(trade))
    say(f"Waiting: {waiting}")


if __name__ == "__main__":
    main()
