"""What the feed keeps of its topics, as recovery needs it: the last event of each id and of each failure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from attrs import frozen

from dfo_trade_engine.delivery.messages import Output
from dfo_trade_engine.delivery.recovery import Recovery
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.feed.domain.ledger.records import LedgerEntry
from dfo_trade_engine.feed.feed import Feed, Step
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.sync.turn import leased
from dfo_trade_engine.identifiers import EburyLegId, IceLegId
from dfo_trade_engine.paging import pages


@contextmanager
def recovering(feed: Feed, job: str) -> Iterator[Recovery[FeedTransaction]]:
    with leased(feed) as relay:
        yield Recovery(
            repo=feed.repo,
            publisher=feed.publisher,
            lease=relay.lease,
            topics=feed.topics,
            command="dfo",
            should_stop=feed.should_stop,
            on_page=lambda read: feed.on_step(Step(job=job, done=read)),
        )


def ledger_pages(state: FeedTransaction) -> Iterator[Sequence[LedgerEntry]]:
    return pages(state.ledger.page, None, lambda entry: entry.id)


def failure_pages(state: FeedTransaction, *, only_open: bool) -> Iterator[Sequence[IceTradeFailure]]:
    return pages(partial(state.failures.page, only_open=only_open), None, lambda failure: failure.trade_leg_id)


@frozen
class LastEvents:
    """The feed's `LastMessages`. Any topic but that of the updates is the failures'."""

    updates_topic: str
    state: FeedTransaction

    def get(self, topic: str, keys: Collection[str]) -> Mapping[str, Output]:
        if topic == self.updates_topic:
            outputs = map(_update, self.state.ledger.find([EburyLegId(key) for key in keys]))
        else:
            outputs = map(_failure, self.state.failures.get([IceLegId(int(key)) for key in keys]).values())
        return {output.key: output for output in outputs}

    def pages(self, topic: str) -> Iterator[Sequence[Output]]:
        if topic == self.updates_topic:
            return (list(map(_update, page)) for page in ledger_pages(self.state))
        return (list(map(_failure, page)) for page in failure_pages(self.state, only_open=False))

    def follow_renaming(self, bound: Collection[str], topics: Collection[str]) -> None:
        """The ledger and the failures are not filed by topic."""


def _update(entry: LedgerEntry) -> Output:
    return Output(entry.id, entry.version, entry.event)


def _failure(failure: IceTradeFailure) -> Output:
    return Output(failure.key, failure.version, encode(failure))
