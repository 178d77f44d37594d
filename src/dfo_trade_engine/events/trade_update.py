"""The full latest state of one trade in FpML's terms, whichever system booked it, keyed by Ebury's id."""

from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from attrs import field, frozen

from dfo_trade_engine.events.codec import OMIT_IF_DEFAULT
from dfo_trade_engine.events.ice_trade_update import LegStatus

type Side = Literal["ebury", "counterparty"]
type Lifecycle = Literal["live", "exercised", "terminated", "unknown"]
type Capacity = Literal["DEAL", "MTCH", "AOTC"]
type ExerciseStyle = Literal["european", "american"]
type ProductType = Literal[
    "spot", "forward", "ndf", "swapLeg", "vanillaOption", "barrierOption", "digitalOption", "targetForward", "other"
]


@frozen(kw_only=True)
class Counterparty:
    """Ebury is always the other party."""

    role: Literal["client", "liquidityProvider"]
    id: str | None
    """Ebury's id. A client always has one."""
    name: str | None = None
    """A liquidity provider always has one, and a client never."""


@frozen(kw_only=True)
class Package:
    """Trades that were sold as one, such as the legs of a swap or of a dynamic forward."""

    id: str
    name: str | None


@frozen(kw_only=True)
class Execution:
    time: datetime | None = None
    trader: str | None = None
    capacity: Capacity | None = None


@frozen(kw_only=True)
class Money:
    currency: str
    amount: Decimal


@frozen(kw_only=True)
class Payment:
    payer: Side
    receiver: Side
    currency: str
    amount: Decimal
    """Never negative: the payer gives the direction."""


@frozen(kw_only=True)
class Rate:
    """A rate as it was dealt, never inverted. The currencies are in alphabetical order."""

    currency1: str
    currency2: str
    quote_basis: Literal["Currency2PerCurrency1", "Currency1PerCurrency2"]
    rate: Decimal

    @property
    def base(self) -> str:
        """The currency of which one unit costs `rate`."""
        return self.currency1 if self.quote_basis == "Currency2PerCurrency1" else self.currency2

    @property
    def term(self) -> str:
        return self.currency2 if self.quote_basis == "Currency2PerCurrency1" else self.currency1


@frozen(kw_only=True)
class Cut:
    """The time of day at which an option expires."""

    name: str
    hour_minute_time: str | None = None
    """Such as `10:00:00`, on the clock of the business centre."""
    business_center: str | None = None
    """FpML's code, such as `USNY`."""


@frozen(kw_only=True)
class Barrier:
    type: Literal["knockIn", "knockOut"]
    trigger_rate: Rate | None


@frozen(kw_only=True)
class Trigger:
    """A digital option pays if the rate, as quoted here, ends on this side of the level."""

    condition: Literal["above", "below"]
    trigger_rate: Rate


@frozen(kw_only=True)
class Settlement:
    type: Literal["delivery", "cash"]
    currency: str | None = None
    """What a cash settlement is paid in."""


@frozen(kw_only=True)
class Product:
    """A term is None if the type has no such term, or if `TradeUpdate.incomplete` says why it is not known."""

    type: ProductType
    notional: Money | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """The amount that was dealt."""
    value_date: date | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    settlement: Settlement | None = field(default=None, metadata=OMIT_IF_DEFAULT)

    exchanged_currency1: Payment | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """The payment in the alphabetically first currency."""
    exchanged_currency2: Payment | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    exchange_rate: Rate | None = field(default=None, metadata=OMIT_IF_DEFAULT)

    buyer: Side | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """Holds the option: on exercise, receives the call amount and pays the put amount."""
    seller: Side | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    put_currency_amount: Money | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    call_currency_amount: Money | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    strike: Rate | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    exercise_style: ExerciseStyle | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    expiry_date: date | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """For a non-deliverable forward, the day of the fixing."""
    cut: Cut | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    premium: Payment | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    barrier: Barrier | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    trigger: Trigger | None = field(default=None, metadata=OMIT_IF_DEFAULT)


@frozen(kw_only=True)
class Gap:
    """Why an event does not give the full terms."""

    term: str
    """Such as `sides`, `amounts` or `valueDate`."""
    reason: Literal["missing", "invalid", "contradictory"]
    message: str


@frozen(kw_only=True)
class TradeUpdate:
    schema_version: int = 1
    id: str
    version: int
    """Rises with each event of this id."""
    idempotency_key: str
    status: LegStatus
    """A deleted or replaced trade carries its last known state."""
    replaced_by: str | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    source: str
    """The system that booked it, such as `ICE` or `BOS`."""
    source_position: int | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """Where the change stands in the source's log, if the source has no versions of its own."""
    source_side: Side | None = field(default=None, metadata=OMIT_IF_DEFAULT)
    """Whose side the source's "buy" was taken for, where that is a setting. The payers already allow for it."""
    creation_time: datetime | None
    last_update_time: datetime
    counterparty: Counterparty
    package: Package | None
    portfolio: dict[str, str]
    lifecycle: Lifecycle
    """Expiry is not an event: a live trade whose dates have passed is over."""
    trade_date: date | None
    execution: Execution
    product: Product
    incomplete: tuple[Gap, ...] = ()
    """Empty if the event gives the full terms."""

    @property
    def key(self) -> str:
        return self.id

    @property
    def client_id(self) -> str | None:
        return self.counterparty.id if self.counterparty.role == "client" else None
