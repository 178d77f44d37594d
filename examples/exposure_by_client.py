"""Keeps each client's open notional, by currency, from the feed's trade updates.

With the feed's DFO_* settings, and after `dfo migrate`: python examples/exposure_by_client.py --once
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import MAX_PREC, Decimal, localcontext

from sqlalchemy import Column, Date, Engine, MetaData, Table, Text, delete, insert, or_, select

from dfo_runner import Session, SqlConsumerTransaction, command, once_option, open_consumer, open_engine
from dfo_trade_engine import IceTradeUpdate, InputError, Topics, events_of

# A row for each leg and no running total: an event replaces its leg's row, and expiry, which has no event, is a filter.
exposures = Table(
    "client_exposures",
    MetaData(),
    Column("leg", Text, primary_key=True),
    Column("client", Text, nullable=False),
    Column("currency", Text, nullable=False),
    Column("notional", Text, nullable=False),  # Text, since SQLite would make a float of a NUMERIC.
    Column("last_day", Date),
)


def is_exposure(event: IceTradeUpdate) -> bool:
    action, kind = event.ice.get("originatingAction"), (event.ice.get("instrument") or {}).get("instrumentType")
    # An exercise ends an option. The deal that it gives rise to has yet to settle.
    ended = action == "Early Termination" or (action == "Exercise" and kind not in ("Spot", "Forward", "NDF", "Swap"))
    return event.status == "active" and event.ebury.client is not None and not ended


def row_of(event: IceTradeUpdate) -> dict[str, object]:
    terms = event.ice.get("instrument") or {}
    if not (terms.get("notional") and terms.get("notionalCurrency")):
        raise InputError(f"{event.id} has no notional or no currency for it.")
    last_day = terms.get("expiryDate") or terms.get("deliveryDate")
    return {
        "leg": event.id,
        "client": event.ebury.client_id,
        "currency": terms["notionalCurrency"],
        "notional": terms["notional"],
        "last_day": last_day and date.fromisoformat(last_day),
    }


def handle(events: Sequence[IceTradeUpdate], transaction: SqlConsumerTransaction) -> None:
    latest = {event.id: event for event in events}
    transaction.connection.execute(delete(exposures).where(exposures.c.leg.in_(latest)))
    if rows := [row_of(event) for event in latest.values() if is_exposure(event)]:
        transaction.connection.execute(insert(exposures), rows)


def exposure_by_client(engine: Engine, today: date) -> dict[tuple[str, str], Decimal]:
    totals: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    unexpired = select(exposures).where(or_(exposures.c.last_day.is_(None), exposures.c.last_day >= today))
    with engine.connect() as connection, localcontext(prec=MAX_PREC):
        for row in connection.execute(unexpired):
            totals[row.client, row.currency] += Decimal(row.notional)
    return dict(sorted(totals.items()))


@command
@once_option
def main(session: Session, once: bool) -> None:
    """Follow the trade updates, and on stopping print each client's exposure."""
    readers = {session.settings.section(Topics).ice_trade_updates: events_of(IceTradeUpdate)}
    with open_engine(session.settings) as engine:
        exposures.create(engine, checkfirst=True)
        with open_consumer(session.settings, "exposure-by-client", readers, handle, engine=engine) as service:
            service.run(once=once, stop=session.stop)
        for (client, currency), total in exposure_by_client(engine, datetime.now(UTC).date()).items():
            print(f"{client} {currency} {total:f}")


if __name__ == "__main__":
    main()
