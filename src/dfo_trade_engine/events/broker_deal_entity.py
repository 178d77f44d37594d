"""A deal with a liquidity provider, with the Ebury entity and branch that it is reported under. Keyed by `id`."""

from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from attrs import frozen


@frozen(kw_only=True)
class BrokerDealTerms:
    """Buying and selling are Ebury's."""

    provider: str
    buy_currency: str
    buy_amount: Decimal
    sell_currency: str
    sell_amount: Decimal
    rate: Decimal
    trade_date: date
    value_date: date
    deal_set_id: str | None
    is_mirror: bool


@frozen(kw_only=True)
class TradeReference:
    kind: str
    """`spot_deal`, `forward_deal`, `drawdown`, `fx_settlement` or `ndf_settlement`."""
    id: str

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"


@frozen(kw_only=True)
class BrokerDealEburyEntity:
    schema_version: int = 1
    id: str
    """BOS's id for the broker deal."""
    version: int
    """Starts at 1 and rises by one with each event of this deal."""
    idempotency_key: str
    status: Literal["active", "deleted"]
    entity: str | None
    """None once the deal is deleted, as are `branch` and `trade`."""
    branch: str | None
    trade: TradeReference | None
    """The trade allocated last, whose branch this is. None for a mirror deal and for one with no trade."""
    terms: BrokerDealTerms
    """A deleted deal carries its last."""
    created_at: datetime
    """When the deal was entered in BOS, whatever its trade date."""
    changed_at: datetime
    """When BOS committed the latest change that this state rests on. It never goes back, and may stay the same."""
    is_snapshot: bool
    """The deal was found as it is, and `changed_at` is only when it was read."""

    @property
    def key(self) -> str:
        return self.id
