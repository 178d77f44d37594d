"""`dfo show`. It imports no more than it must, since people wait for it."""

from collections.abc import Iterator

import click

from dfo_runner.cli.options import json_option
from dfo_runner.cli.output import say, say_json
from dfo_runner.cli.session import Session, command
from dfo_runner.support import open_store
from dfo_runner.wiring import system_clock
from dfo_trade_engine.errors import DfoError
from dfo_trade_engine.events.codec import encode, unstructure
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure, quote
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.support.causes import describe
from dfo_trade_engine.support.leg_lookup import Story, stories
from dfo_trade_engine.support.quality import staleness
from dfo_trade_engine.support.wording import moment

_TERMS = ("buySell", "notional", "notionalCurrency", "callPut")
_DATES = {"strike": "strike", "expiryDate": "expiry", "deliveryDate": "delivery"}


@command
@click.argument("words", metavar="ID", nargs=-1, required=True)
@json_option
def show(session: Session, words: tuple[str, ...], as_json: bool) -> None:
    """ID is an Ebury id, a trade code, or ICE's number for a leg or a trade. Paste it as you have it."""
    pasted, now = " ".join(words), system_clock()
    with open_store(session.settings) as store:
        found = stories(store, pasted, now)
        warning = staleness(store.feed.freshness(), now)
    if not found:
        advice = warning or "If it was only just booked, wait for the next poll."
        raise DfoError(f"The feed knows of no leg under '{quote(pasted)}'. {advice}")
    if as_json:
        say_json(encode({"warning": warning, "legs": [unstructure(story) for story in found]}))
        return
    for story in found:
        _tell(story)
    if warning:
        say(warning, fg="yellow")


def _tell(story: Story) -> None:
    verdict = "held" if story.holds else "nothing is held"
    say(f"ICE leg {story.leg_id}: {verdict}", bold=True, fg="yellow" if story.holds else "green")
    for label, text in _lines(story):
        say(f"  {label:<13}{text}")
    say()


def _lines(story: Story) -> Iterator[tuple[str, str]]:
    for update in story.updates:
        yield from _of_update(update)
    if not story.updates:
        yield "Last event", "None."
    for hold in story.holds:
        yield "Held", hold.explanation
    if story.failure:
        yield from _of_failure(story.failure)
    if snooze := story.snooze:
        yield "Snoozed", f"Until {moment(snooze.until)} by {snooze.by}: {snooze.why}"


def _of_update(update: IceTradeUpdate) -> Iterator[tuple[str, str]]:
    status = f"{update.status} by {update.replaced_by}" if update.replaced_by else update.status
    yield "Last event", f"{update.id} version {update.version}, {status}, as of {moment(update.last_update_time)}"
    provider, ice = update.ebury.liquidity_provider, update.ice
    party = f"Liquidity provider {provider.name}" if provider else f"Client {update.ebury.client_id}"
    yield "", party + (f", book {ice['bookName']}" if ice.get("bookName") else "")
    terms = ice.get("instrument") or {}
    deal = " ".join(str(each) for each in (ice.get("tradeType"), *map(terms.get, _TERMS)) if each)
    yield "", ", ".join([deal, *(f"{name} {terms[key]}" for key, name in _DATES.items() if terms.get(key))])


def _of_failure(failure: IceTradeFailure) -> Iterator[tuple[str, str]]:
    if failure.status != "open":
        codes = ", ".join(dict.fromkeys(each.code for each in failure.violations))
        yield (
            "Last failure",
            f"{codes}, from {moment(failure.first_seen)}; {failure.resolution} {moment(failure.changed_at)}",
        )
        return
    leg = failure.leg
    if known := [
        each for each in (failure.id or leg.trade_code, leg.trade_type, leg.counterparty, leg.book_name) if each
    ]:
        yield "Now in ICE", ", ".join(known)
    for violation in failure.violations:
        yield "To fix", violation.message
        value = "" if violation.value is None else f" is '{violation.value}'"
        yield "", f"{describe(violation.code)[1]}: {violation.field or 'the leg'}{value} [{violation.code}]"
