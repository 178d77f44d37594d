"""One turn with the lease, and the checks that come before any leg is read."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from attrs import define

from dfo_trade_engine.delivery.binding import verify
from dfo_trade_engine.delivery.errors import WrongBindingError
from dfo_trade_engine.delivery.lease import require_lease
from dfo_trade_engine.delivery.relay import Relay
from dfo_trade_engine.feed.domain.mapping.directory import Directory
from dfo_trade_engine.feed.feed import Feed, Report
from dfo_trade_engine.feed.ice.search import Lister
from dfo_trade_engine.feed.ports import FeedTransaction
from dfo_trade_engine.feed.sync.directory_changes import adopt_directory, adopt_settings, load_directory


@define(kw_only=True)
class Run:
    feed: Feed
    relay: Relay
    lister: Lister
    report: Report
    offered_directory: Directory
    directory: Directory
    """The one that legs are mapped with: the offered one, less any change that the brake holds."""

    def transaction(self) -> AbstractContextManager[FeedTransaction]:
        return self.feed.repo.transaction(self.relay.lease)

    def review_directory(self, confirmed: str | None = None) -> None:
        with self.transaction() as state:
            self.directory = adopt_directory(self.feed, state, self.offered_directory, confirmed)


@contextmanager
def leased(feed: Feed) -> Iterator[Relay]:
    with require_lease(feed.repo, "Another process holds the feed's lease. Try again when it has finished.") as lease:
        yield Relay(repo=feed.repo, publisher=feed.publisher, lease=lease)


@contextmanager
def running(feed: Feed) -> Iterator[Run]:
    """Take the lease, deliver what is left over, and bring in the current directory and settings."""
    with leased(feed) as relay:
        require_same_source(feed)
        verify(relay, feed.topics)
        report = Report(delivered=relay.drain())
        offered = load_directory(feed)
        with feed.repo.transaction(relay.lease) as state:
            directory = adopt_directory(feed, state, offered)
            adopt_settings(feed, state)
        yield Run(
            feed=feed, relay=relay, lister=Lister(feed), report=report, offered_directory=offered, directory=directory
        )
        with feed.repo.reading() as state:
            report.alerts = tuple(alert.message for alert in state.alerts.all())


def require_same_source(feed: Feed) -> None:
    with feed.repo.reading() as state:
        source = state.bookmarks.progress().source
    if source not in (None, feed.ice.source):
        raise WrongBindingError(
            f"This database follows ICE at {source}, not at {feed.ice.source}. "
            "Use another database for a trial, or run `dfo rebind` to move for good."
        )
