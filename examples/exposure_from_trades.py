"""`exposure_by_client.py`, moved to the trade events. It keeps that consumer's table and stream, and so its place.

With the same DFO_* settings as `dfo translate`: python examples/exposure_from_trades.py --once
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from exposure_by_client import exposure_by_client, exposures
from sqlalchemy import delete, insert

from dfo_runner import Session, SqlConsumerTransaction, command, once_option, open_consumer, open_engine
from dfo_trade_engine import InputError, Topics, TradeUpdate, events_of


def is_exposure(event: TradeUpdate) -> bool:
    ended = event.lifecycle in ("exercised", "terminated")
    return event.status == "active" and event.client_id is not None and not ended


def row_of(event: TradeUpdate) -> dict[str, object]:
    product = event.product
    if product.notional is None:
        raise InputError(f"{event.id} has no notional.")
    return {
        "leg": event.id,
        "client": event.client_id,
        "currency": product.notional.currency,
        "notional": f"{product.notional.amount:f}",
        "last_day": product.expiry_date or product.value_date,
    }


def handle(events: Sequence[TradeUpdate], transaction: SqlConsumerTransaction) -> None:
    latest = {event.id: event for event in events}
    transaction.connection.execute(delete(exposures).where(exposures.c.leg.in_(latest)))
    if rows := [row_of(event) for event in latest.values() if is_exposure(event)]:
        transaction.connection.execute(insert(exposures), rows)


@command
@once_option
def main(session: Session, once: bool) -> None:
    """Follow the trade events, and on stopping print each client's exposure."""
    readers = {session.settings.section(Topics).trade_updates: events_of(TradeUpdate)}
    with open_engine(session.settings) as engine:
        exposures.create(engine, checkfirst=True)
        with open_consumer(session.settings, "exposure-by-client", readers, handle, engine=engine) as service:
            service.run(once=once, stop=session.stop)
        for (client, currency), total in exposure_by_client(engine, datetime.now(UTC).date()).items():
            print(f"{client} {currency} {total:f}")


if __name__ == "__main__":
    main()
