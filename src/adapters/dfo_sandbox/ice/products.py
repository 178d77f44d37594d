"""The products that the desk sells, as the legs that the client holds."""

from decimal import Decimal

from attrs import frozen


@frozen(kw_only=True)
class Pair:
    base: str
    term: str
    spot: Decimal


@frozen(kw_only=True)
class LegPlan:
    instrument: str
    option: str | None = None
    """Call or Put on the base currency. None for an outright exchange."""
    sold: bool = False
    share: Decimal = Decimal(1)
    """Of the package's notional."""
    moneyness: Decimal = Decimal(1)
    """The strike, as a multiple of the package's rate."""
    barrier: Decimal | None = None
    """As a multiple of the package's rate."""
    near: bool = False
    """Settles at spot, whatever the package's tenor."""


@frozen(kw_only=True)
class Product:
    name: str
    legs: tuple[LegPlan, ...]
    weight: int
    expiries: tuple[int, ...] = (1,)
    """How many monthly expiries may repeat the legs."""
    premium: bool = False
    cash_settled: bool = False


def _pairs(*quotes: str) -> tuple[Pair, ...]:
    return tuple(Pair(base=quote[:3], term=quote[3:6], spot=Decimal(quote[7:])) for quote in quotes)


PAIRS = _pairs("EURUSD 1.0825", "GBPUSD 1.2710", "EURGBP 0.8540", "USDCAD 1.3560", "USDJPY 148.25")
NON_DELIVERABLE_PAIRS = _pairs("USDBRL 5.1200", "USDINR 83.150", "USDKRW 1335.50")

_CALL = LegPlan(instrument="Vanilla", option="Call")
_HALF_PUT = LegPlan(instrument="Vanilla", option="Put", sold=True, share=Decimal("0.5"))
_FAR_PUT = LegPlan(instrument="Vanilla", option="Put", sold=True, moneyness=Decimal("0.96"))
_KNOCK_IN_PUT = LegPlan(instrument="Knock-In", option="Put", sold=True, barrier=Decimal("0.94"))
_KNOCK_OUT_CALL = LegPlan(instrument="Knock-Out", option="Call", barrier=Decimal("1.08"))
_DIGITAL = LegPlan(instrument="EuropeanDigital", option="Call")
_FORWARD = LegPlan(instrument="Forward")
_NEAR_SWAP = LegPlan(instrument="Swap", near=True)
_FAR_SWAP = LegPlan(instrument="Swap", sold=True, moneyness=Decimal("1.004"))

PRODUCTS = {
    product.name: product
    for product in (
        Product(name="Participating forward", legs=(_CALL, _HALF_PUT), weight=12, expiries=(1, 1, 3, 6)),
        Product(name="Forward extra", legs=(_CALL, _KNOCK_IN_PUT), weight=8, expiries=(1, 1, 3)),
        Product(name="Dynamic forward", legs=(_FORWARD, _CALL, _FAR_PUT), weight=12, expiries=(1, 2, 3)),
        Product(name="Vanilla option", legs=(_CALL,), weight=14, premium=True),
        Product(name="Knock-out option", legs=(_KNOCK_OUT_CALL,), weight=6, premium=True),
        Product(name="Digital option", legs=(_DIGITAL,), weight=4, premium=True, cash_settled=True),
        Product(name="TARF", legs=(LegPlan(instrument="TARF", option="Call"),), weight=4, expiries=(3, 6)),
        Product(name="Spot", legs=(LegPlan(instrument="Spot", near=True),), weight=12),
        Product(name="Forward", legs=(_FORWARD,), weight=16),
        Product(name="NDF", legs=(_FORWARD,), weight=6, cash_settled=True),
        Product(name="Swap", legs=(_NEAR_SWAP, _FAR_SWAP), weight=6),
    )
}
