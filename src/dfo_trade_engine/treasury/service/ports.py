"""What the treasury service needs from its database."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from dfo_trade_engine.consuming.gate import GateStore
from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.treasury.service.ledger import Ledger
from dfo_trade_engine.treasury.service.owners import Switch


class Switches(Protocol):
    def all(self) -> Sequence[Switch]:
        """Return them oldest first."""

    def add(self, switch: Switch) -> None: ...


class OpenFailures(Protocol):
    def apply(self, events: Collection[IceTradeFailure]) -> None:
        """Keep the last event of each leg, unless it is resolved."""

    def page(self, limit: int) -> Sequence[IceTradeFailure]: ...

    def count(self) -> int: ...

    def of_trade(self, trade_id: str) -> Sequence[IceTradeFailure]: ...


class ServiceTransaction(ConsumerTransaction, Protocol):
    @property
    def gate(self) -> GateStore: ...
    @property
    def ledger(self) -> Ledger: ...
    @property
    def switches(self) -> Switches: ...
    @property
    def failures(self) -> OpenFailures: ...

    def lock(self) -> None:
        """Make other writers wait until this transaction ends, since the output is one ordered topic."""

    def all_positions(self) -> Mapping[str, int]:
        """Return how far the service has read, by `topic/partition`."""
