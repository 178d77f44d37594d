"""Valid trade events that a test varies only where it cares."""

from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from attrs import evolve

from dfo_trade_engine.events.trade_update import (
    Counterparty,
    Cut,
    Execution,
    Money,
    Package,
    Payment,
    Product,
    Rate,
    Settlement,
    TradeUpdate,
)

_POUNDS = Money(currency="GBP", amount=Decimal("250000.00"))
_DOLLARS = Money(currency="USD", amount=Decimal("316250.00"))
_RATE = Rate(currency1="GBP", currency2="USD", quote_basis="Currency2PerCurrency1", rate=Decimal("1.2650"))
_COMMON = Product(type="other", notional=_POUNDS, value_date=date(2024, 9, 6), settlement=Settlement(type="delivery"))


def a_forward(**changes: Any) -> Product:
    """Return a forward in which the counterparty buys GBP 250,000 for dollars."""
    terms: dict[str, Any] = {
        "type": "forward",
        "exchanged_currency1": Payment(payer="ebury", receiver="counterparty", currency="GBP", amount=_POUNDS.amount),
        "exchanged_currency2": Payment(payer="counterparty", receiver="ebury", currency="USD", amount=_DOLLARS.amount),
        "exchange_rate": _RATE,
    }
    return evolve(_COMMON, **terms | changes)


def an_option(**changes: Any) -> Product:
    """Return the counterparty's right to buy GBP 250,000 for dollars."""
    terms: dict[str, Any] = {
        "type": "vanillaOption",
        "buyer": "counterparty",
        "seller": "ebury",
        "put_currency_amount": _DOLLARS,
        "call_currency_amount": _POUNDS,
        "strike": _RATE,
        "exercise_style": "european",
        "expiry_date": date(2024, 9, 4),
        "cut": Cut(name="NY 10:00 AM", hour_minute_time="10:00:00", business_center="USNY"),
        "premium": Payment(payer="counterparty", receiver="ebury", currency="USD", amount=Decimal("4100.00")),
    }
    return evolve(_COMMON, **terms | changes)


def a_trade_update(id: str = "EBFX60418337001", version: int = 1, **changes: Any) -> TradeUpdate:
    """Return a client's live option. The idempotency key and the package follow the id and the version."""
    booked = datetime(2024, 3, 4, 9, 15, tzinfo=UTC)
    event = TradeUpdate(
        id=id,
        version=version,
        idempotency_key=f"{id}:{version}",
        status="active",
        source="ICE",
        creation_time=booked,
        last_update_time=booked,
        counterparty=Counterparty(role="client", id="EBPCLI40721"),
        package=Package(id=id[:12], name="Protected forward"),
        portfolio={},
        lifecycle="live",
        trade_date=booked.date(),
        execution=Execution(time=datetime(2024, 3, 4, 9, 14, 7, 123456, tzinfo=UTC), trader="LDN-FXO-1"),
        product=an_option(),
    )
    return evolve(event, **changes)
