"""What the service remembers of each record in Quantum, and the port that it is stored through."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Protocol

from msgspec import Struct, msgpack

from dfo_trade_engine.events.instrument import Action
from dfo_trade_engine.treasury.service.claims import Claim, Owner, Share


class Sent(Struct, frozen=True, array_like=True, gc=False):
    idempotency_key: str
    action: Action
    source: str
    at: datetime


class Totals(Struct, frozen=True, array_like=True, gc=False):
    credits: Decimal = Decimal(0)
    debits: Decimal = Decimal(0)
    count: int = 0


class RecordEntry(Struct, array_like=True, gc=False):
    """It is stored as an array, so a new field goes last and has a default."""

    last: Claim | None = None
    """The claim that Quantum has, or will have once the gate lets it through."""
    pending: dict[Owner, Claim] = {}
    """Each side's latest claim, if it is newer than `last` but is not the owner's or not yet due."""
    row: tuple[int, int] | None = None
    """The highest of BOS's that named the record."""
    is_new: bool = False
    """The record is known not to predate the service, so it can be created."""
    is_parked: bool = False
    is_booked: bool = False
    """Quantum has the record, once it has imported what is on the topic."""
    uses: tuple[str, ...] = ()
    """The records that it refers to in Quantum."""
    dependants: int = 0
    trail: list[Sent] = []
    shares: tuple[Share, ...] = ()
    totals: Totals | None = None
    restored_at: datetime | None = None
    """When a restore last took its state from the topic. Later keys carry it, so that none passes for a repeat."""
    is_rereading: bool = False
    """Since then, the input has not come as far as that state."""
    placed: Claim | None = None
    """For a broker deal, the service's latest claim, whether or not it was sent."""

    @property
    def due(self) -> datetime | None:
        return next((claim.due for claim in self.pending.values() if claim.due), None)


encode_entry = msgpack.Encoder().encode
decode_entry = msgpack.Decoder(RecordEntry).decode


class Ledger(Protocol):
    """Only a transaction that holds the service's lock writes to it."""

    def get(self, records: Collection[str]) -> Mapping[str, RecordEntry]: ...

    def save(self, entries: Mapping[str, RecordEntry], replacing: Collection[str]) -> None:
        """`replacing` names those that are stored already."""

    def due(self, now: datetime, limit: int) -> Sequence[str]:
        """Return records that have a pending claim to look at again."""

    def make_due(self, type_: str, now: datetime) -> None:
        """Have `due` return each record of the type that has a pending claim, until it is next saved."""

    def pending_counts(self) -> Mapping[str, int]:
        """Return, for each type, how many records have a pending claim."""


class Entries(dict[str, RecordEntry]):
    """The entries of one transaction: read in bulk, changed in memory, written in bulk."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        self._ledger = ledger
        self._stored: set[str] = set()

    def load(self, records: Iterable[str]) -> None:
        if wanted := set(records).difference(self):
            found = self._ledger.get(wanted)
            self._stored.update(found)
            self.update({record: found.get(record) or RecordEntry() for record in wanted})

    def save(self) -> None:
        self._ledger.save(self, replacing=self._stored)
