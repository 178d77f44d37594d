"""Walks all of the ledger, the failures or a topic, a slice at a time."""

from collections.abc import Iterator, Sequence
from itertools import batched

from attrs import define

from dfo_trade_engine.errors import DfoError, InputError
from dfo_trade_engine.events.codec import UnknownSchemaError, decode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed.domain.ledger.entries import entry_for
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.feed.feed import Feed, Step
from dfo_trade_engine.feed.ports import FeedTransaction

_PAGE = 2_000


def ledger_pages(state: FeedTransaction) -> Iterator[Sequence[LedgerEntry]]:
    after = None
    while page := state.ledger.page(after, _PAGE):
        yield page
        after = page[-1].id


def failure_pages(state: FeedTransaction, *, only_open: bool) -> Iterator[Sequence[IceTradeFailure]]:
    after = None
    while page := state.failures.page(after, _PAGE, only_open=only_open):
        yield page
        after = page[-1].trade_leg_id


@define
class TopicReader:
    """Reads the feed's own topics from the start."""

    feed: Feed
    job: str
    read: int = 0
    skipped: int = 0

    def entries(self) -> Iterator[list[LedgerEntry]]:
        for page in self._pages(self.feed.settings.topics.ice_trade_updates, IceTradeUpdate):
            yield [entry_for(event, value) for event, value in page]

    def failures(self) -> Iterator[list[IceTradeFailure]]:
        for page in self._pages(self.feed.settings.topics.ice_trade_failures, IceTradeFailure):
            yield [failure for failure, _ in page]

    def _pages[T](self, topic: str, kind: type[T]) -> Iterator[list[tuple[T, bytes]]]:
        for values in batched(self.feed.publisher.read(topic, {}), _PAGE):
            if self.feed.should_stop():
                raise DfoError(f"Stopped before the {self.job} had changed anything.")
            yield list(self._decoded(values, kind))
            self.read += len(values)
            self.feed.on_step(Step(job=self.job, done=self.read))

    def _decoded[T](self, values: Sequence[bytes], kind: type[T]) -> Iterator[tuple[T, bytes]]:
        for value in values:
            try:
                yield decode(value, kind), value
            except UnknownSchemaError:
                raise
            except InputError:
                # Somebody else's stray message cannot be removed, and must not bar recovery for ever.
                self.skipped += 1
