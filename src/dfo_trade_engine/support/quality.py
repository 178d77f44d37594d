"""The figures of the data-quality report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from attrs import frozen

from dfo_trade_engine.support.cases import Case, cases_of
from dfo_trade_engine.support.causes import by_cause
from dfo_trade_engine.support.fixes import Step, best_fixes
from dfo_trade_engine.support.ports import SupportStore
from dfo_trade_engine.support.records import Episode, Freshness
from dfo_trade_engine.support.wording import span

FRESH_WITHIN = timedelta(minutes=15)

_AGES = (
    ("Under an hour", timedelta(hours=1)),
    ("1 to 24 hours", timedelta(days=1)),
    ("1 to 7 days", timedelta(days=7)),
    ("7 to 30 days", timedelta(days=30)),
    ("Over 30 days", timedelta.max),
)


@frozen(kw_only=True)
class Share:
    label: str
    legs: int
    live: int


@frozen(kw_only=True)
class Day:
    """One day in UTC. A leg that fails twice in it counts twice."""

    date: date
    opened: int
    closed: int
    open: int
    """At the end of the day, or now."""


@frozen(kw_only=True)
class Quality:
    at: datetime
    freshness: Freshness
    published: int
    cases: Sequence[Case]
    """Every open failure, snoozed or not."""
    by_cause: Sequence[Share]
    by_book: Sequence[Share]
    by_age: Sequence[Share]
    trend: Sequence[Day]
    steps: Sequence[Step]

    @property
    def staleness(self) -> str | None:
        return staleness(self.freshness, self.at)

    @property
    def live(self) -> int:
        return sum(case.is_live for case in self.cases)

    @property
    def stale(self) -> int:
        return sum(case.is_stale for case in self.cases)

    @property
    def snoozed(self) -> int:
        return sum(case.snooze is not None for case in self.cases)

    @property
    def sound(self) -> int:
        """Published legs with no open failure."""
        return self.published - self.stale


def staleness(freshness: Freshness, now: datetime) -> str | None:
    """Return a warning if the feed is behind ICE, since a short list of failures is then no good news."""
    if freshness.polled_at is None:
        return "The feed has never finished reading ICE, so this is incomplete. Tell the team that runs it."
    if (age := now - freshness.polled_at) > FRESH_WITHIN:
        return f"The feed last read ICE {span(age)} ago, so newer edits are missing here. Tell the team that runs it."
    return None


def assess(store: SupportStore, now: datetime, days: int = 30) -> Quality:
    feed = store.feed
    cases = cases_of(feed.open_failures(), store.snoozes.unexpired(now), now)
    episodes = [
        *feed.closed_episodes(now - timedelta(days=days)),
        *(Episode(case.failure.first_seen, None) for case in cases),
    ]
    by_book: defaultdict[str, list[Case]] = defaultdict(list)
    by_age: dict[str, list[Case]] = {label: [] for label, _ in _AGES}
    for case in cases:
        by_book[case.failure.leg.book_name or "(no book)"].append(case)
        by_age[next(label for label, limit in _AGES if case.age < limit)].append(case)
    return Quality(
        at=now,
        freshness=feed.freshness(),
        published=feed.count_published(),
        cases=cases,
        by_cause=_largest_first(_share(cause.title, cause.cases) for cause in by_cause(cases)),
        by_book=_largest_first(_share(*group) for group in by_book.items()),
        by_age=[_share(*group) for group in by_age.items()],
        trend=trend(episodes, now.date(), days),
        steps=best_fixes(cases),
    )


def trend(episodes: Iterable[Episode], today: date, days: int) -> list[Day]:
    first = today - timedelta(days=days - 1)
    opened: defaultdict[date, int] = defaultdict(int)
    closed: defaultdict[date, int] = defaultdict(int)
    for opened_at, closed_at in episodes:
        # The poller's clock may be a little ahead of ours, or of another poller's.
        opened[min(opened_at.date(), today)] += 1
        if closed_at:
            closed[min(max(opened_at, closed_at).date(), today)] += 1
    still_open = sum(opened[each] - closed[each] for each in {*opened, *closed} if each < first)
    result = []
    for each in (first + timedelta(days=number) for number in range(days)):
        still_open += opened[each] - closed[each]
        result.append(Day(date=each, opened=opened[each], closed=closed[each], open=still_open))
    return result


def _share(label: str, cases: Sequence[Case]) -> Share:
    return Share(label=label, legs=len(cases), live=sum(case.is_live for case in cases))


def _largest_first(shares: Iterable[Share]) -> list[Share]:
    return sorted(shares, key=lambda share: (-share.legs, share.label))
