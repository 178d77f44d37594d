"""Lists every leg updated in a span, from an ICE that may silently cut a reply short."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime

from attrs import evolve, frozen

from dfo_trade_engine.clock import EARLIEST
from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.codec import format_time
from dfo_trade_engine.feed.domain.ledger.windows import Search, Span
from dfo_trade_engine.feed.feed import Feed
from dfo_trade_engine.feed.ports import IceRefusedError, ReplyTooLargeError
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.operations.alerts import Alert, Alerts
from dfo_trade_engine.stages import failing_last

UNPROVEN = "unproven-search"
_MOST_PARTS = 8


@frozen(kw_only=True)
class Listing:
    span: Span
    leg_ids: frozenset[IceLegId]
    """May include legs from the second on either side."""
    proven: bool = True
    """False if a cap may have hidden some."""

    def answered_alerts(self, alerts: Alerts) -> list[Alert]:
        """Return the open alerts about seconds that this listing covers in full."""
        start, end = self.span.instants
        return [
            alert
            for alert in (alerts.all() if self.proven else ())
            if alert.kind == UNPROVEN and start <= datetime.fromisoformat(alert.subject) < end
        ]

    def update_alerts(self, alerts: Alerts, now: datetime) -> None:
        for alert in self.answered_alerts(alerts):
            alerts.close(alert.kind, alert.subject)
        if not self.proven:
            second = format_time(self.span.start)
            message = (
                f"ICE may have cut short its list of the legs updated at {second}, so some may be missing. "
                "Each sweep tries again. If ICE has no cap this low, raise DFO_POLL_TRUSTED_BELOW."
            )
            alerts.open(Alert(kind=UNPROVEN, subject=second, message=message, since=now))


def joined(listings: Iterable[Listing], most: int) -> Iterator[Listing]:
    """Join neighbours that were only parted to rule out a cap, so that a leg and its copy are judged together."""
    so_far = None
    with failing_last(listings) as parts:
        for part in parts:
            if so_far and so_far.proven and part.proven and len(leg_ids := so_far.leg_ids | part.leg_ids) <= most:
                so_far = Listing(span=evolve(so_far.span, end=part.span.end), leg_ids=leg_ids)
                continue
            if so_far:
                yield so_far
            so_far = part
        if so_far:
            yield so_far


class Lister:
    """What it learns of ICE's cap lasts for one run, so a cap that is brought in later is still noticed."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._has_probed = False
        self.longest_reply = 0
        self.searches = 0

    def slices(
        self,
        span: Span,
        most: int,
        *,
        newest_first: bool = False,
        skip_if: Callable[[Sequence[IceLegId]], bool] = lambda reply: False,
    ) -> Iterator[Listing]:
        """Cut the span into listings, oldest first. Only a single second can have more than `most` ids.

        A part whose reply meets `skip_if` is left out, and so is whatever a cap may have hidden in it.
        """

        def listings(spans: Sequence[Span]) -> Iterator[Listing]:
            spans = spans[::-1] if newest_first else spans
            with closing(self._feed.search_stage(self._ask, spans)) as replies:
                for part, reply in zip(spans, replies, strict=True):
                    self._note(reply or ())
                    if reply is None:
                        yield from listings(part.parts(_MOST_PARTS))
                    elif skip_if(reply):
                        continue
                    elif part.halves() and (len(reply) > most or not self._is_whole(reply)):
                        # Halves that must be too long as well are halved without asking.
                        yield from listings(part.parts(min(len(reply) / most, _MOST_PARTS)))
                    elif self._is_whole(reply):
                        yield Listing(span=part, leg_ids=frozenset(reply))
                    else:
                        yield self._narrow(part, reply)

        return listings([span])

    def _ask(self, span: Span) -> Sequence[IceLegId] | None:
        """Return None for a span that has too many ids for one reply and can be cut."""
        try:
            return self._feed.ice.search(self._search_of(span))
        except ReplyTooLargeError:
            if span.halves() is None:
                raise
            return None

    def _search_of(self, span: Span) -> Search:
        return Search(updated=span.padded(), books=self._feed.settings.books)

    def _search(self, search: Search) -> Sequence[IceLegId]:
        self._note(reply := self._feed.ice.search(search))
        return reply

    def _note(self, reply: Sequence[IceLegId]) -> None:
        self.searches += 1
        self.longest_reply = max(self.longest_reply, len(reply))

    def _is_whole(self, reply: Sequence[IceLegId]) -> bool:
        """A capped reply is as long as any can be."""
        return len(reply) < max(self._feed.settings.trusted_below, self.longest_reply)

    def _narrow(self, second: Span, reply: Sequence[IceLegId]) -> Listing:
        """Get to the bottom of a single second whose reply is the longest so far."""
        self._probe(len(reply))
        found = set(reply)
        proven = self._is_whole(reply) or self._by_creation(self._search_of(second), reply, found)
        return Listing(span=second, leg_ids=frozenset(found), proven=proven)

    def _probe(self, length: int) -> None:
        """Check once that ICE heeds the window at all, and see how long a reply it can give."""
        if self._has_probed:
            return
        self._has_probed = True
        if self._search(self._search_of(self._before_any_leg())):
            raise SettingsError("ICE lists legs outside the window asked for. Correct DFO_ICE_WINDOW_QUERY.")
        try:
            self._search(self._search_of(Span.all_time(self._feed.zone)))
        except ReplyTooLargeError:
            self.longest_reply = max(self.longest_reply, length + 1)

    def _by_creation(self, search: Search, reply: Sequence[IceLegId], found: set[IceLegId]) -> bool:
        """Add to `found` what narrower searches show, and say whether they account for everything."""
        if not self._heeds_creation_time(search):
            return self._by_book(search, reply, found)
        proven, parts = True, set[IceLegId]()
        pending = [Span.all_time(self._feed.zone)]
        while pending:
            created = pending.pop()
            narrower = evolve(search, created=created.padded())
            part = self._search(narrower)
            parts.update(part)
            if self._is_whole(part):
                continue
            if halves := created.halves():
                pending += halves
            else:
                proven &= self._by_book(narrower, part, parts)
        found |= parts
        return proven and parts.issuperset(reply)

    def _by_book(self, search: Search, reply: Sequence[IceLegId], found: set[IceLegId]) -> bool:
        with self._feed.repo.reading() as state:
            books = search.books or state.sightings.books()
        parts = []
        for book in books:
            # ICE may refuse the name of a book that has since been renamed or closed.
            with suppress(IceRefusedError):
                parts.append(self._search(evolve(search, books=(book,))))
        listed = set[IceLegId]().union(*parts)
        found |= listed
        return len(parts) == len(books) and all(map(self._is_whole, parts)) and listed.issuperset(reply)

    def _heeds_creation_time(self, search: Search) -> bool:
        try:
            return not self._search(evolve(search, created=self._before_any_leg()))
        except IceRefusedError:
            return False

    def _before_any_leg(self) -> Span:
        return Span.covering(EARLIEST, EARLIEST, self._feed.zone)
