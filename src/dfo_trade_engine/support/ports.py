"""What support needs from the feed's tables, from its own, and from a mail server."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from dfo_trade_engine.consuming.ports import ConsumerTransaction
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.records import Episode, Freshness, Recipient, Snooze, Standing, Told


class MailError(DfoError):
    """The mail server cannot be reached or trusted, or did not confirm the mail."""


class MailRefusedError(MailError):
    """The server is up and turned this mail down. One to another recipient may pass."""


class FeedView(Protocol):
    """The feed's state, read-only. Every look-up by id uses an index."""

    def freshness(self) -> Freshness: ...

    def count_published(self) -> int:
        """Count the ids whose last event is `active`."""

    def open_failures(self) -> Sequence[IceTradeFailure]: ...

    def closed_episodes(self, since: datetime) -> Sequence[Episode]:
        """Return the episodes that ended at or after the time."""

    def legs_coded(self, code: str) -> Collection[IceLegId]:
        """Return the legs that hold, last held or ask for an Ebury id, or any id of a trade code."""

    def legs_between(self, first: int, last: int) -> Collection[IceLegId]:
        """Return the legs ever seen with an ICE id from `first` to `last`."""

    def updates(self, leg_ids: Collection[IceLegId]) -> Sequence[IceTradeUpdate]:
        """Return the last event of each Ebury id that one of the legs holds or last held."""

    def failures(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, IceTradeFailure]:
        """Return the last failure, open or resolved, of those of the legs that have one."""

    def standings(self, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Standing]: ...

    def undelivered(self, keys: Collection[str]) -> Mapping[str, int]:
        """Count the messages that the outbox holds for those of the keys that have any."""


class Snoozes(Protocol):
    def unexpired(self, now: datetime) -> Mapping[IceLegId, Snooze]: ...

    def save(self, snoozes: Collection[Snooze]) -> None:
        """Insert the snoozes, or replace those of the same legs."""

    def remove(self, leg_ids: Collection[IceLegId]) -> None: ...


class Notices(Protocol):
    """The open failures as the topic has told them, and what has been mailed to whom."""

    def all(self) -> Sequence[IceTradeFailure]: ...

    def untold(self, address: str) -> Sequence[IceTradeFailure]:
        """Return those that the address has not been mailed in their present version."""

    def save(self, failures: Collection[IceTradeFailure]) -> None:
        """Insert the failures, or replace those of the same legs."""

    def remove(self, leg_ids: Collection[IceLegId]) -> None:
        """Forget the failures, and who was told of them."""

    def recipients(self) -> Mapping[str, Recipient]: ...

    def told(self, address: str, leg_ids: Collection[IceLegId]) -> Mapping[IceLegId, Told]: ...

    def note(self, recipient: Recipient, told: Collection[Told] = ()) -> None:
        """Store the recipient, and replace what it was told of these legs."""


class SupportStore(Protocol):
    """All that the list, the look-up and the report read, in one transaction."""

    @property
    def feed(self) -> FeedView: ...
    @property
    def snoozes(self) -> Snoozes: ...


class NotifyTransaction(ConsumerTransaction, SupportStore, Protocol):
    @property
    def notices(self) -> Notices: ...
