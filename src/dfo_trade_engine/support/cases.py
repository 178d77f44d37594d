"""An open failure as support sees it: how urgent it is, and whether someone has put it off."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta

from attrs import frozen

from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.identifiers import IceLegId
from dfo_trade_engine.support.records import Snooze


@frozen(kw_only=True)
class Case:
    failure: IceTradeFailure
    age: timedelta
    is_live: bool
    """The leg has yet to expire or to be delivered, or its dates cannot show otherwise."""
    next_date: date | None
    """Its expiry or its delivery, whichever is still to come first."""
    snooze: Snooze | None

    @property
    def code(self) -> str | None:
        return self.failure.id or self.failure.leg.trade_code

    @property
    def is_stale(self) -> bool:
        """Consumers hold an earlier state of the leg. Otherwise they do not know of it at all."""
        return self.failure.last_published_version is not None

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(each.code for each in self.failure.violations))


def cases_of(failures: Iterable[IceTradeFailure], snoozes: Mapping[IceLegId, Snooze], now: datetime) -> list[Case]:
    """Return live legs first, those with the nearest date ahead of the rest, and then the oldest."""
    return sorted((_case(each, snoozes.get(each.trade_leg_id), now) for each in failures), key=_urgency)


def _case(failure: IceTradeFailure, snooze: Snooze | None, now: datetime) -> Case:
    dates = [each for each in (failure.leg.expiry_date, failure.leg.delivery_date) if each]
    next_date = min((each for each in dates if each >= now.date()), default=None)
    end_is_unknown = not dates or any(
        each.code in ("date-invalid", "date-order") and each.field.endswith("deliveryDate")
        for each in failure.violations
    )
    return Case(
        failure=failure,
        age=max(now - failure.first_seen, timedelta()),
        is_live=next_date is not None or end_is_unknown,
        next_date=next_date,
        snooze=snooze if snooze and snooze.covers(failure, now) else None,
    )


def _urgency(case: Case) -> tuple[bool, date, datetime, int]:
    return not case.is_live, case.next_date or date.max, case.failure.first_seen, case.failure.trade_leg_id
