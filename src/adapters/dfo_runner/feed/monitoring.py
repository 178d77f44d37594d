"""Lets a `Monitor` see a feed at work."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from attrs import evolve, frozen

from dfo_runner.monitoring.health import Health
from dfo_runner.monitoring.monitor import Reading, reading
from dfo_trade_engine.feed.domain.ledger.windows import Search
from dfo_trade_engine.feed.domain.mapping.leg import RawLeg
from dfo_trade_engine.feed.feed import Feed, Report, Step
from dfo_trade_engine.feed.ports import IcePort, Refusal
from dfo_trade_engine.identifiers import IceLegId

_EVENTS = ("published", "deleted", "replaced", "failures_opened", "failures_resolved")


def reporting_to(health: Health, feed: Feed) -> Feed:
    """Return the feed with each slice, and each answer from ICE, counting as a sign of life."""

    def on_step(step: Step) -> None:
        health.succeeded()
        feed.on_step(step)

    return evolve(feed, ice=_WatchedIce(feed.ice, health), on_step=on_step)


class PollCounts:
    def __init__(self) -> None:
        self._counts = Counter[str]()

    def add(self, report: Report) -> None:
        self._counts.update({name: getattr(report, name) for name in ("read", *_EVENTS)}, polls=1)

    def readings(self) -> Iterator[Reading]:
        counts = self._counts
        yield reading("dfo_feed_polls_total", "Polls that this process finished.", counts["polls"])
        yield reading("dfo_feed_legs_read_total", "Legs that those polls read.", counts["read"])
        for kind in _EVENTS:
            yield reading("dfo_feed_events_total", "Events that those polls made.", counts[kind], kind=kind)


@frozen
class _WatchedIce:
    """A throttled ICE can make one slice take many long waits."""

    _ice: IcePort
    _health: Health

    @property
    def source(self) -> str:
        return self._ice.source

    def search(self, search: Search) -> Sequence[IceLegId]:
        self._health.beat()
        return self._ice.search(search)

    def fetch(self, batches: Iterable[Sequence[IceLegId]]) -> Generator[Sequence[RawLeg] | Refusal]:
        with closing(self._ice.fetch(batches)) as replies:
            for reply in replies:
                self._health.beat()
                yield reply
