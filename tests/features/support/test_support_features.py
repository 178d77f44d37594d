import pytest
from pytest_bdd import given, parsers, scenarios, then, when

from dfo_trade_engine.support.ports import MailError
from tests.system.support.conftest import office, open_office  # noqa: F401
from tests.system.support.office import MATURED, MENDED, TYPO, legs_in

# ruff: noqa: F811

scenarios("support")

_NUMBERS = {"legs": lambda text: [int(each) for each in text.split(",")]}


@given(parsers.parse("leg {leg:d} has a mistyped amount"))
@when(parsers.parse("leg {leg:d} has a mistyped amount"))
def mistype(office, leg):
    office.book(leg, **TYPO)
    office.poll()


@given(parsers.parse("the matured leg {leg:d} has a mistyped amount"))
def mistype_matured(office, leg):
    office.book(leg, **TYPO, **MATURED)
    office.poll()


@given(parsers.parse("leg {leg:d} is snoozed for {days:d} days"))
def snooze(office, leg, days):
    office.snooze(leg, days)


@when(parsers.parse("leg {leg:d} is fixed"))
def fix(office, leg):
    office.ice.edit(leg, **MENDED)
    assert office.poll().failures_resolved == 1


@when(parsers.parse("leg {leg:d} is edited and still wrong"))
def edit(office, leg):
    office.ice.edit(leg, instrument__notional="2,5")
    assert office.poll().failures_opened == 1


@when(parsers.parse("{minutes:d} minutes pass"))
def wait(office, minutes):
    office.notify(minutes=minutes)


@when("a day passes")
def wait_a_day(office):
    office.notify(days=1)


@when(parsers.parse("the mail server is down for {minutes:d} minutes"))
def outage(office, minutes):
    office.inbox.is_down = True
    with pytest.raises(MailError):
        office.notify(minutes=minutes)
    office.inbox.is_down = False
    office.notify()


@then("support gets no mail")
def no_mail(office):
    assert office.inbox == []


@then(parsers.parse("support is mailed about {legs}"), converters=_NUMBERS)
def mailed(office, legs):
    assert legs_in(office.inbox) == [legs] and office.inbox[0].report is None


@then(parsers.parse("the daily mail lists {legs}"), converters=_NUMBERS)
def reminded(office, legs):
    assert legs_in(office.inbox) == [legs] and office.inbox[0].report is not None
