"""What treasury reporting stores."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.consuming.publishing import PublishingTransaction
from dfo_trade_engine.treasury.entities.history import BranchPeriod
from dfo_trade_engine.treasury.entities.rule import Placement

CLIENT = "client"
BROKER_DEAL = "broker_deal"
ALLOCATION = "broker_deal_allocation"


class Fact(NamedTuple):
    """A row of BOS, or a change of a client's, as an encoded record."""

    key: str
    owner: str
    """`broker_deal:ID` for a deal and its allocations, `client:ID` for a client's changes, and else the key."""
    value: bytes


class Facts(Protocol):
    def get(self, keys: Collection[str]) -> Mapping[str, Fact]: ...

    def owned_by(self, owners: Collection[str]) -> Sequence[Fact]: ...

    def broker_deals(self, after: str, limit: int) -> Sequence[str]:
        """Return, in order, the ids of the deals that own a fact."""

    def replace(self, keys: Collection[str], facts: Collection[Fact], /) -> None:
        """Make these the only facts with any of the keys."""


class ImportedHistory(Protocol):
    def of(self, clients: Collection[str]) -> Sequence[BranchPeriod]: ...

    def replace(self, periods: Collection[BranchPeriod]) -> None:
        """Make these the whole imported history of their clients."""


class Placements(Protocol):
    def replace(self, deals: Collection[str], placements: Mapping[str, Placement]) -> None:
        """Store the placements, and forget those of the other deals named."""

    def resting_on(self, trades: Collection[str], clients: Collection[str], since: datetime | None) -> set[str]:
        """Return the deals that rest on one of the trades, or on one of the clients.

        With `since`, leave out a client's deals that are placed and whose trade was booked earlier.
        """


class EntitiesTransaction(PublishingTransaction, Protocol):
    @property
    def facts(self) -> Facts: ...
    @property
    def history(self) -> ImportedHistory: ...
    @property
    def placements(self) -> Placements: ...
    @property
    def waiting(self) -> ConsumerTransaction:
        """A stream of its own, which holds a note of each deal that cannot be placed yet."""

    def lock(self) -> None:
        """Make other writers wait until this transaction ends, so that each sees the others' facts."""

    def has_started(self) -> bool:
        """Say whether BOS has been read to its end since the database was made or last restored."""

    def mark_started(self) -> None: ...
