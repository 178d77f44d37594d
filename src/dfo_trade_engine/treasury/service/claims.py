"""What one of the two owners says that a record in Quantum should be."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from dfo_trade_engine.events.instrument import CASH_ACCOUNT, COUNTERPARTY, DEAL_SET, FX_DEAL, record_key

type Owner = Literal["bos", "service"]
type Value = str | bool | int | Decimal | date | None

REFERENCES = {
    "counterparty": COUNTERPARTY,
    "cashAccount": CASH_ACCOUNT,
    "dealSet": DEAL_SET,
    "deal": FX_DEAL,
}
"""Each field that holds the id of another record, and that record's type."""


class Share(Struct, frozen=True, array_like=True, gc=False):
    """What one deal or cash flow adds to one sum."""

    type: str
    subtype: str
    period: date
    account: str
    currency: str
    amount: Decimal
    """Above zero for a credit, and below for a debit."""


class Claim(Struct, frozen=True, kw_only=True, array_like=True, omit_defaults=True, gc=False):
    """It is stored as an array, so a new field goes last and has a default."""

    owner: Owner
    type: str
    subtype: str
    id: str
    fields: dict[str, str]
    """The whole state. A deletion may leave it out."""
    at: datetime
    """When this was the record's state at its source. It is how the claims of the two owners are compared."""
    source: str
    deleted: bool = False
    row: tuple[int, int] | None = None
    """BOS's row id and index, which order its claims."""
    is_creation: bool = False
    """BOS says that Quantum does not have the record yet."""
    is_snapshot: bool = False
    born: datetime | None = None
    lacks: tuple[str, ...] = ()
    """The terms that are not known, without which it cannot be sent."""
    shares: tuple[Share, ...] = ()
    due: datetime | None = None
    """It is not sent before this."""
    is_exclusive: bool = False
    """The legacy path never sends the record, so no date says that Quantum has it."""
    is_spent: bool = False
    """It was over before the start, so it is not worth creating."""
    is_superseded: bool = False
    """Its own row goes on to delete the record, so this was not the state at `at`."""

    @property
    def record(self) -> str:
        return record_key(self.type, self.id)

    @property
    def idempotency_key(self) -> str:
        return self.source if self.owner == "bos" else f"{self.record}@{self.source}"

    @property
    def prerequisites(self) -> tuple[str, ...]:
        fields = self.fields
        return tuple([record_key(type_, id_) for name, type_ in REFERENCES.items() if (id_ := fields.get(name))])

    def says_the_same_as(self, other: Claim) -> bool:
        if self.deleted or other.deleted:
            return self.deleted == other.deleted
        return (self.fields, self.subtype, self.lacks) == (other.fields, other.subtype, other.lacks)


def as_fields(values: Mapping[str, Value]) -> dict[str, str]:
    """Write each value as exact text, and leave out those that are None."""
    return {name: value if type(value) is str else _text(value) for name, value in values.items() if value is not None}


def _text(value: Value) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value).lower() if isinstance(value, bool) else str(value)
