"""Lists open failures, and puts off the mail about some."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from attrs import evolve, frozen

from dfo_trade_engine.errors import SettingsError
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, quote
from dfo_trade_engine.support.cases import Case, cases_of
from dfo_trade_engine.support.causes import KNOWN
from dfo_trade_engine.support.finding import find_legs
from dfo_trade_engine.support.ports import SupportStore
from dfo_trade_engine.support.records import Snooze
from dfo_trade_engine.wording import visible

LONGEST_SNOOZE_DAYS = 90
_LONGEST_NOTE = 500


@frozen(kw_only=True)
class Selection:
    """A failure must meet every condition that is given. Text matches in part, whatever its case."""

    ids: tuple[str, ...] = ()
    cause: str | None = None
    book: str | None = None
    counterparty: str | None = None
    only_live: bool = False
    older_than_days: int | None = None
    snoozed: bool | None = None

    def admits(self, case: Case) -> bool:
        return (
            _has(" ".join(case.codes), self.cause)
            and _has(case.failure.leg.book_name, self.book)
            and _has(case.failure.leg.counterparty, self.counterparty)
            and (case.is_live or not self.only_live)
            and case.age >= timedelta(days=self.older_than_days or 0)
            and self.snoozed in (None, case.snooze is not None)
        )


def open_cases(store: SupportStore, selection: Selection, now: datetime) -> list[Case]:
    feed = store.feed
    if selection.ids:
        found = feed.failures({leg_id for pasted in selection.ids for leg_id in find_legs(feed, pasted)})
        failures: Sequence[IceTradeFailure] = [each for each in found.values() if each.status == "open"]
    else:
        failures = feed.open_failures()
    cases = cases_of(failures, store.snoozes.unexpired(now), now)
    # A mistyped cause must not look like good news.
    if not any(_has(code, selection.cause) for code in {*KNOWN, *(code for case in cases for code in case.codes)}):
        raise SettingsError(f"No cause is like '{quote(selection.cause)}'. The built-in ones: {', '.join(KNOWN)}.")
    return [case for case in cases if selection.admits(case)]


def snooze(store: SupportStore, selection: Selection, now: datetime, *, days: int, by: str, why: str) -> list[Case]:
    """Keep the selected failures out of the mail for so many days. They stay open, and in the report."""
    by, why = (visible(" ".join(text.split())) for text in (by, why))
    if not (0 < len(by) <= _LONGEST_NOTE and 0 < len(why) <= _LONGEST_NOTE):
        raise SettingsError(f"A snooze needs --by and --why, each of up to {_LONGEST_NOTE} characters.")
    if not 1 <= days <= LONGEST_SNOOZE_DAYS:
        raise SettingsError(f"A snooze lasts from 1 to {LONGEST_SNOOZE_DAYS} days.")
    if not any(
        text and text.strip() for text in (*selection.ids, selection.cause, selection.book, selection.counterparty)
    ):
        raise SettingsError("Say what to snooze: give ids, --cause, --book or --counterparty.")
    until = now + timedelta(days=days)
    cases = [
        evolve(
            case,
            snooze=Snooze(
                leg_id=case.failure.trade_leg_id, first_seen=case.failure.first_seen, until=until, by=by, why=why
            ),
        )
        for case in open_cases(store, selection, now)
    ]
    store.snoozes.save([case.snooze for case in cases if case.snooze])
    return cases


def wake(store: SupportStore, selection: Selection, now: datetime) -> list[Case]:
    """End the snoozes of the selected failures."""
    cases = [evolve(case, snooze=None) for case in open_cases(store, selection, now) if case.snooze]
    store.snoozes.remove([case.failure.trade_leg_id for case in cases])
    return cases


def _has(text: str | None, part: str | None) -> bool:
    return " ".join((part or "").split()).casefold() in (text or "").casefold()
