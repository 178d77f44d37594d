"""One change to one record in Quantum. The topic is a single partition, in the order that Quantum must import."""

from datetime import datetime
from typing import Literal

from attrs import field, frozen

type Action = Literal["create", "update", "delete"]

COUNTERPARTY = "counterparty"
CASH_ACCOUNT = "cashAccount"
BANK_ACCOUNT_RULE = "bankAccountRule"
DEAL_SET = "dealSet"
FX_DEAL = "fxDeal"
CASH_FLOW = "cashFlow"
CREATION_ORDER = (COUNTERPARTY, CASH_ACCOUNT, BANK_ACCOUNT_RULE, DEAL_SET, FX_DEAL, CASH_FLOW)
"""Deletion goes in reverse."""

AGGREGATE = "aggregate"
DEAL_SET_SPOT_BOOK = "dealSetSpotBook"
END_OF_DAY_RECON = "endOfDayRecon"


def record_key(type_: str, id_: str) -> str:
    """Name a record in Quantum. A type has no colon, so the name splits at its first."""
    return f"{type_}:{id_}"


@frozen(kw_only=True)
class Instrument:
    schema_version: int = 1
    idempotency_key: str
    """Unique to this change, and the Kafka key. A second message that has it is a repeat."""
    type: str
    """One of the names above, or any other that the gateway's layout has."""
    subtype: str = ""
    action: Action
    id: str
    """Unique within the type."""
    fields: dict[str, str]
    """The record's whole state."""
    prerequisites: tuple[str, ...] = ()
    """The `record_key` of each record that this one refers to. A deletion names them too."""
    business_time: datetime
    """When the change was made at its source. It decides which side of the cut-over the change is on."""
    is_exclusive: bool = False
    """The legacy path never sends this record, so the change must go whichever side of the cut-over it is on."""
    source: str = field(metadata={"wire_name": "__META_Source"})
    """The row or event that it came from."""

    @property
    def record(self) -> str:
        return record_key(self.type, self.id)
