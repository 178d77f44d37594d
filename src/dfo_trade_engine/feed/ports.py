"""What the feed needs from ICE and from its database."""

from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from attrs import frozen

from dfo_trade_engine.delivery.ports import Outbox, StreamRepo
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.domain.ledger.records import Drastic, FollowUp, LedgerEntry, Sighting
from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.feed.domain.mapping.directory import Counterparty
from dfo_trade_engine.feed.domain.mapping.leg import RawLeg
from dfo_trade_engine.identifiers import EburyLegId, IceLegId
from dfo_trade_engine.operations.alerts import Alerts
from dfo_trade_engine.operations.progress import Progress


class IceError(DfoError):
    """ICE cannot be reached, or gave a reply that cannot be trusted."""


class IceRefusedError(IceError):
    """ICE is up and turned this request down."""


class LoginRefusedError(IceError):
    """ICE turned the credentials down. Trying them again and again may lock the account."""


class ReplyTooLargeError(IceError):
    """A search matched more ids than one reply may hold."""


@frozen(kw_only=True)
class Refusal:
    """ICE is up and did not give this batch. One bad or deleted id in it may be the cause."""

    reason: str


class IcePort(Protocol):
    """Every call has a deadline. A failure raises `IceError` and is never passed off as an empty result."""

    @property
    def source(self) -> str:
        """Name this ICE, as by its host name. A database serves one source only."""

    def search(self, search: Search) -> Sequence[IceLegId]:
        """Make one search and return its ids as they came. The core deals with bounds, order and caps."""

    def fetch(self, batches: Iterable[Sequence[IceLegId]]) -> Generator[Sequence[RawLeg] | Refusal]:
        """Yield the reply to each batch, in order. A reply may leave legs out.

        `batches` is lazy: draw on it in the calling thread, and only a few batches ahead. Yield every
        reply that comes before a failed one before raising.
        """


class CounterpartyDirectory(Protocol):
    def counterparties(self) -> Sequence[Counterparty]:
        """Return the whole directory as it is now, or raise a `DfoError`."""


class Ledger(Protocol):
    def find(self, ids: Collection[EburyLegId], holders: Collection[IceLegId] = ()) -> Sequence[LedgerEntry]:
        """Return, once each, the entries that have one of the ids or one of the holders."""

    def save(self, entries: Collection[LedgerEntry]) -> None:
        """Insert the entries, or replace those with the same id."""

    def page(self, after: EburyLegId | None, limit: int) -> Sequence[LedgerEntry]:
        """Return entries in the order of their ids."""

    def count_active(self, counterparties: Collection[str] | None = None) -> int:
        """Count active entries: all, or those whose holder was last sighted with one of the counterparties."""


class Sightings(Protocol):
    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Sighting]:
        """Return the sightings of those of the legs that have one."""

    def save(self, sightings: Collection[Sighting]) -> None:
        """Insert the sightings, or replace those of the same legs."""

    def updated_in(self, start: datetime, end: datetime, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        """Return, in order, the ids of undeleted legs with `start <= updated_at < end`."""

    def to_follow_up(self, after: IceLegId | None, limit: int) -> Sequence[IceLegId]:
        """Return, in order, the ids of legs marked `recheck` or `released`."""

    def mark(
        self,
        follow_up: FollowUp,
        *,
        was: Collection[FollowUp | None],
        counterparties: Collection[str] | None = None,
        waiting_for: Collection[EburyLegId] | None = None,
    ) -> None:
        """Set `follow_up`, and nothing else, on the undeleted legs that meet every condition given."""

    def held(self) -> Mapping[Drastic, int]:
        """Count the legs marked `held`, by what they are held for."""

    def books(self) -> Sequence[str]:
        """Return the name of each book that a leg was last sighted in."""

    def newest(self, limit: int) -> Sequence[IceLegId]:
        """Return the ids of the `present` legs that were updated last."""


class FailureSink(Protocol):
    """The last failure event of each leg that has had one."""

    def get(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, IceTradeFailure]:
        """Return the failures, open or resolved, of those of the legs that have one."""

    def save(self, failures: Collection[IceTradeFailure]) -> None:
        """Insert the failures, or replace those of the same legs."""

    def page(self, after: IceLegId | None, limit: int, *, only_open: bool) -> Sequence[IceTradeFailure]:
        """Return failures in the order of their legs' ids."""


class Bookmarks(Protocol):
    def progress(self) -> Progress:
        """Return the progress last saved, or a blank one."""

    def save_progress(self, progress: Progress) -> None: ...

    def directory(self) -> bytes | None:
        """Return the directory that the ledger was last brought in line with."""

    def save_directory(self, directory: bytes) -> None: ...


class FeedTransaction(Protocol):
    @property
    def ledger(self) -> Ledger: ...
    @property
    def sightings(self) -> Sightings: ...
    @property
    def failures(self) -> FailureSink: ...
    @property
    def bookmarks(self) -> Bookmarks: ...
    @property
    def alerts(self) -> Alerts: ...
    @property
    def outbox(self) -> Outbox: ...

    def forget_legs(self) -> None:
        """Empty the ledger, the sightings and the failures."""


class PollStateRepo(StreamRepo[FeedTransaction], Protocol):
    """A `StreamRepo` whose transactions also hold the feed's state. A `reading` block must not write."""
