"""One mail's worth of failures, which stays readable however many there are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from attrs import frozen

from dfo_trade_engine.support.cases import Case
from dfo_trade_engine.support.causes import Cause, by_cause
from dfo_trade_engine.support.quality import Quality
from dfo_trade_engine.wording import count

MOST_LINES = 60
"""Legs listed in one mail, shared out among its causes. The rest are counted."""
_MOST_CAUSES = 30


@frozen(kw_only=True)
class Advice:
    message: str
    listed: Sequence[Case]
    legs: int
    """All that it applies to, listed or not."""


@frozen(kw_only=True)
class Section:
    cause: Cause
    advice: Sequence[Advice]
    unlisted: int


@frozen(kw_only=True)
class Digest:
    at: datetime
    cases: Sequence[Case]
    """Most urgent first."""
    mailed_before: int
    """Open failures that an earlier mail told of. The daily mail has them among its cases."""
    snoozed: int
    report: Quality | None
    """Set on the daily mail."""

    @property
    def live(self) -> int:
        return sum(case.is_live for case in self.cases)

    @property
    def subject(self) -> str:
        """Made of counts alone, so that nothing typed in ICE reaches a header."""
        live = f" ({self.live:,} live)" if self.live else ""
        legs = f"{count(len(self.cases), 'leg')} to fix in ICE{live}" if self.cases else "nothing to fix"
        return f"Daily report: {legs}" if self.report else legs

    @property
    def sections(self) -> list[Section]:
        causes = by_cause(self.cases)[:_MOST_CAUSES]
        lines, allowed = MOST_LINES, {}
        # The smallest causes choose first, so that a flood of one cannot hide another.
        for left, cause in zip(
            range(len(causes), 0, -1), sorted(causes, key=lambda each: len(each.cases)), strict=True
        ):
            allowed[cause.code] = sum(1 for _ in islice(_lines(cause), lines // left))
            lines -= allowed[cause.code]
        return [_section(cause, allowed[cause.code]) for cause in causes]

    @property
    def unlisted_causes(self) -> int:
        return max(len(by_cause(self.cases)) - _MOST_CAUSES, 0)


def _lines(cause: Cause) -> Iterator[tuple[str, Case]]:
    for case in cause.cases:
        for message in dict.fromkeys(each.message for each in case.failure.violations if each.code == cause.code):
            yield message, case


def _section(cause: Cause, allowed: int) -> Section:
    totals = Counter(message for message, _ in _lines(cause))
    listed: dict[str, list[Case]] = {}
    for message, case in islice(_lines(cause), allowed):
        listed.setdefault(message, []).append(case)
    shown = {case.failure.trade_leg_id for cases in listed.values() for case in cases}
    advice = [Advice(message=message, listed=cases, legs=totals[message]) for message, cases in listed.items()]
    return Section(cause=cause, advice=advice, unlisted=len(cause.cases) - len(shown))
