"""Answers what each leg has ever been, with the sandbox's oracle for the content of a state."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from dfo_sandbox.ice import Book, Counterparty
from dfo_sandbox.ice.legs import decode, encode
from dfo_sandbox.ice.oracle.content import ContentRules, ebury_id
from dfo_sandbox.ice.oracle.expectation import canonical
from dfo_sandbox.ice.oracle.values import InvalidLegError, moment, utc_text
from tests.proof.checker.history import History, LegState


def content_of(event: dict) -> bytes:
    """Return what an event says of its leg, in a form that is equal only if every digit is."""
    return canonical({key: event.get(key) for key in ("id", "creationTime", "ebury", "ice")})


class Past:
    """A state is named by its leg and its place among that leg's states."""

    def __init__(self, history: History) -> None:
        self._zone = ZoneInfo(history.zone)
        self._rules = [_rules(history, directory) for directory in history.directories]
        self._contents: dict[tuple[int, int, ContentRules], bytes | None] = {}
        self.states: dict[int, list[LegState]] = defaultdict(list)
        self._stamped: dict[tuple[int, str], list[int]] = defaultdict(list)
        for state in history.states:
            place = len(self.states[state.leg_id])
            self.states[state.leg_id].append(state)
            for reading in set(self._readings(state.leg_id, place)):
                self._stamped[state.leg_id, utc_text(reading)].append(place)

    def places_of(self, event: dict) -> list[int]:
        """Return the states that give exactly this event under some state of the directory."""
        leg_id = event["ice"]["tradeLegId"]
        return [
            place
            for place in self._stamped.get((leg_id, event["ice"].get("lastUpdateTime")), ())
            if any(self._gives(event, place, rules) for rules in reversed(self._rules))
        ]

    def is_latest(self, event: dict) -> bool:
        place = len(self.states[event["ice"]["tradeLegId"]]) - 1
        return place in self.places_of(event) and self._gives(event, place, self._rules[-1])

    def ends_valid(self, leg_id: int) -> bool:
        return self._content(leg_id, len(self.states[leg_id]) - 1, self._rules[-1]) is not None

    def claim(self, leg_id: int, place: int) -> str | None:
        leg = self.states[leg_id][place].leg
        return ebury_id(leg) if leg else None

    def is_plainly_older(self, leg_id: int, place: int, than: int) -> bool:
        """Say whether a state came before another and ICE's stamps show it, however they are read.

        Nothing else tells a stale read from an edit, so no feed can order two states of one second, or
        two in the repeated autumn hour.
        """
        older, newer = self._readings(leg_id, place), self._readings(leg_id, than)
        return place < than and bool(older and newer) and max(older) < min(newer)

    def _readings(self, leg_id: int, place: int) -> list[datetime]:
        leg = self.states[leg_id][place].leg
        try:
            return [moment(leg.get("lastUpdateTime"), self._zone, fold=fold) for fold in (0, 1)] if leg else []
        except InvalidLegError:
            return []

    def _gives(self, event: dict, place: int, rules: ContentRules) -> bool:
        leg_id = event["ice"]["tradeLegId"]
        # The state was found by its stamp, of which either reading will do.
        earlier = {**event["ice"], "lastUpdateTime": utc_text(self._readings(leg_id, place)[0])}
        return self._content(leg_id, place, rules) == content_of({**event, "ice": earlier})

    def _content(self, leg_id: int, place: int, rules: ContentRules) -> bytes | None:
        key = leg_id, place, rules
        if key not in self._contents:
            try:
                self._contents[key] = canonical(rules.content(decode(encode(self.states[leg_id][place].leg))))
            except ValueError:
                self._contents[key] = None
        return self._contents[key]


def _rules(history: History, directory: Sequence[Counterparty]) -> ContentRules:
    book = Book(zone=history.zone, clock=lambda: history.ended)
    for counterparty in directory:
        book.add_counterparty(counterparty)
    return ContentRules(book)
