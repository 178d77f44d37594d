"""The commands with which an operator puts the feed right."""

import sys

import click
from attrs import asdict

from dfo_runner.cli.options import json_option, wait_option
from dfo_runner.cli.output import printable, show
from dfo_runner.cli.session import Session, command
from dfo_runner.feed.console import operate, show_whole_job
from dfo_runner.feed.wiring import open_feed
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.feed import confirming, republishing, restoring
from dfo_trade_engine.feed.feed import Report
from dfo_trade_engine.wording import count


@command
@click.option("-y", "--yes", is_flag=True, help="Confirm without being asked.")
@wait_option
@json_option
def confirm(session: Session, yes: bool, wait: int, as_json: bool) -> None:
    """It shows what is held and asks. Only that is let through, and each leg is read again first."""
    with open_feed(session.settings) as feed:
        held = confirming.awaiting_confirmation(feed)
    if not held:
        show(asdict(Report()), "The brake holds nothing.", as_json=as_json)
        return
    for alert in held:
        click.echo(f"Held since {alert.since:%Y-%m-%d %H:%M} UTC: {printable(alert.message)}", err=as_json)
    if not yes and not _agreed():
        raise DfoError("Nothing was confirmed.")
    show_whole_job(operate(session, lambda feed: confirming.confirm(feed, held), wait), as_json=as_json)


def _agreed() -> bool:
    try:
        return click.confirm("Publish this change?", err=True)
    except click.Abort:
        click.echo(err=True)
        if sys.stdin.isatty():
            return False
        raise SettingsError("Nothing was confirmed, as there is nobody to ask. Pass --yes.") from None


@command
@wait_option
@json_option
def restore(session: Session, wait: int, as_json: bool) -> None:
    """For a database that is new or comes from a backup. Versions then carry on from what consumers have seen."""
    restored = operate(session, restoring.restore, wait)
    skipped = [f"Skipped {count(restored.skipped, 'message')} that the feed did not write."] if restored.skipped else []
    show(
        asdict(restored),
        f"Restored {count(restored.active_legs, 'active leg')} from {count(restored.messages, 'message')}.",
        *skipped,
        "The next poll checks every leg against ICE.",
        as_json=as_json,
    )


@command
@wait_option
@json_option
def republish(session: Session, wait: int, as_json: bool) -> None:
    """For a topic that was lost or repartitioned. It sends the last event of every key again, unchanged."""
    delivered = operate(session, republishing.republish, wait)
    show({"delivered": delivered}, f"Sent {count(delivered, 'message')}.", as_json=as_json)


@command
@wait_option
@json_option
def rebind(session: Session, wait: int, as_json: bool) -> None:
    """A new destination is filled with the last event of every key. For a trial, use another database instead."""
    delivered = operate(session, republishing.rebind, wait)
    words = f"The database now follows these settings. Sent {count(delivered, 'message')}."
    show({"delivered": delivered}, words, as_json=as_json)
