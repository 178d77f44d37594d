"""Reference data behind a stale-while-revalidate cache, which can be read without ever waiting."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, Protocol

from attrs import Factory, define, frozen

from dfo_trade_engine.clock import Clock
from dfo_trade_engine.errors import DfoError

log = logging.getLogger(__name__)

type Kind = Literal["counterparty", "instrument", "trader"]
type Need = tuple[Kind, str]
type Scope = Literal["", "commercial-payments", "no-venue-underlying"]

_MOST_KEPT = 200_000
_LONGEST_BACK_OFF_SECONDS = 30


@frozen(kw_only=True)
class Reference:
    id: str = ""
    """A counterparty's LEI, an instrument's ISIN or a trader's national identifier."""
    scheme: str = ""
    country: str = ""
    capacity: str = ""
    """A trader's, for trades that name none."""
    scope: Scope = ""


class ReferenceDataError(DfoError):
    """Reference data gave no answer, which is not the same as "unknown"."""


class ReferenceSource(Protocol):
    def look_up(self, kind: Kind, key: str) -> Reference | None:
        """Return None for a key that is not known. Has a deadline, and may be called from many threads."""


type Answer = Reference | Literal["unknown", "unavailable", "awaited"]
type Spawn = Callable[[Callable[[], None]], object]


class _Kept(NamedTuple):
    answer: Answer
    usable_until: datetime
    ask_at: datetime
    failures: int


@define(kw_only=True)
class ReferenceCache:
    sources: Sequence[ReferenceSource]
    """The first that answers is believed. The others are fallbacks."""
    clock: Clock
    fresh: timedelta = timedelta(seconds=30)
    stale_limit: timedelta = timedelta(hours=1)
    spawn: Spawn = lambda job: job()
    """Runs a look-up that a trade is waiting for."""
    spawn_refresh: Spawn = lambda job: job()
    """Runs one that only renews an answer, and so must not queue in front of the others."""
    on_news: Callable[[], object] = lambda: None
    _kept: dict[Need, _Kept] = Factory(dict)
    _asking: dict[tuple[Need, bool], object] = Factory(dict)

    @property
    def is_busy(self) -> bool:
        return bool(self._asking)

    def peek(self, need: Need, now: datetime) -> Answer:
        """Answer from memory alone, so it is safe inside a transaction."""
        kept = self._kept.get(need)
        if kept is None:
            return "awaited"
        if now <= kept.usable_until:
            return kept.answer
        return "unavailable" if kept.failures else "awaited"

    def want(self, need: Need, now: datetime) -> None:
        """Start a look-up, unless the answer is fresh or one is under way."""
        kept = self._kept.get(need)
        if kept is None or now >= kept.ask_at:
            # A renewal may queue until the answer is too stale to use, and must not then stand in for a look-up.
            is_renewal, ticket = kept is not None and now < kept.usable_until, object()
            if self._asking.setdefault((need, is_renewal), ticket) is ticket:
                (self.spawn_refresh if is_renewal else self.spawn)(lambda: self._fetch(need, is_renewal))

    def _fetch(self, need: Need, is_renewal: bool) -> None:
        try:
            before = self.peek(need, self.clock())
            kept = self._ask(need, self._kept.get(need), before)
            if len(self._kept) >= _MOST_KEPT:
                self._kept = dict(list(self._kept.items())[_MOST_KEPT // 2 :])
            self._kept[need] = kept
        finally:
            del self._asking[need, is_renewal]
        if self.peek(need, self.clock()) != before:
            self.on_news()

    def _ask(self, need: Need, old: _Kept | None, before: Answer) -> _Kept:
        for place, source in enumerate(self.sources):
            try:
                found = source.look_up(*need)
            except ReferenceDataError as error:
                log.log(logging.DEBUG if old and old.failures else logging.WARNING, "%s", error)
                continue
            # A fallback may be partial, so its silence does not undo what the main source said.
            if found or not place or not isinstance(before, Reference):
                now = self.clock()
                return _Kept(found or "unknown", now + self.stale_limit, now + self.fresh, 0)
        now = self.clock()
        old = old or _Kept("unavailable", now, now, 0)
        wait = timedelta(seconds=min(2 ** min(old.failures, 10), _LONGEST_BACK_OFF_SECONDS))
        return old._replace(ask_at=now + wait, failures=old.failures + 1)
