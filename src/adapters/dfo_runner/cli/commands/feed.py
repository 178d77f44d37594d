"""The feed's commands, which stand at the top of `dfo`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime

import click
from attrs import asdict, evolve

from dfo_runner.cli.options import json_option, moment, signed, wait_option
from dfo_runner.cli.output import Result, printable, say, say_json
from dfo_runner.cli.progress import Meter
from dfo_runner.cli.services import recovery_verb, run_verb, sent
from dfo_runner.cli.session import Session, command
from dfo_runner.feed import log_report, open_feed, poller
from dfo_runner.runtime.executors import in_process, in_thread
from dfo_trade_engine.errors import DfoError, SettingsError
from dfo_trade_engine.events.codec import encode
from dfo_trade_engine.events.ice_trade_failure import IceTradeFailure
from dfo_trade_engine.events.ice_trade_update import IceTradeUpdate
from dfo_trade_engine.feed import polling, sweeping
from dfo_trade_engine.feed.feed import Feed, Report, Step
from dfo_trade_engine.feed.wording import describe, summary
from dfo_trade_engine.wording import count
lazy from dfo_runner.looping import when_lease_is_free
lazy from dfo_runner.runtime.service import Service
lazy from dfo_trade_engine.feed import confirming, republishing, restoring
lazy from dfo_trade_engine.feed.backfill import backfill as read_range
lazy from dfo_trade_engine.feed.preview import preview_poll, preview_reconcile

dry_run_option = click.option("--dry-run", is_flag=True, help="List the events that would go out, and change nothing.")


def _told(report: Report) -> Result:
    return Result(asdict(report), summary(report), *(f"Alert: {alert}" for alert in report.alerts))


@run_verb(_told, standing_by=asdict(Report()))
@contextmanager
def run(session: Session) -> Iterator[Service[Report]]:
    """It polls at once and then every DFO_POLL_INTERVAL_SECONDS, and tries a failed poll again sooner."""
    meter = Meter()

    def on_report(report: Report) -> None:
        meter.close()
        log_report(report)

    with _watched_feed(session, meter) as feed:
        yield poller(feed, session.settings, monitored=True, on_report=on_report)


@command
@dry_run_option
@json_option
def poll(session: Session, dry_run: bool, as_json: bool) -> None:
    """It also does any repair, sweep or reconciliation that is due. If another poller is at work, it does nothing."""
    if dry_run:
        _show_preview(session, preview_poll, as_json)
        return
    with _watched_feed(session) as feed:
        report = polling.poll(feed)
    _told(report).show(as_json=as_json)


@command
@click.option("--from", "start", type=moment, required=True, metavar="TIME", help="The start of the range.")
@click.option("--to", "end", type=moment, required=True, metavar="TIME", help="Its end. A date means its midnight.")
@wait_option
@json_option
@signed
def backfill(session: Session, start: datetime, end: datetime, wait: int, as_json: bool) -> None:
    """It publishes whatever is new among the legs last updated in the range. Times are UTC unless they say not."""
    _do_whole_job(session, lambda feed: read_range(feed, start, end), wait, as_json)


@command
@dry_run_option
@wait_option
@json_option
@signed
def reconcile(session: Session, dry_run: bool, wait: int, as_json: bool) -> None:
    """A leg that ICE no longer has is deleted only if the sweep before this one missed it too."""
    if dry_run:
        _show_preview(session, preview_reconcile, as_json)
    else:
        _do_whole_job(session, sweeping.reconcile, wait, as_json)


@command
@click.option("-y", "--yes", is_flag=True, help="Confirm without being asked.")
@wait_option
@json_option
@signed
def confirm(session: Session, yes: bool, wait: int, as_json: bool) -> None:
    """It shows what is held and asks. Only that is let through, and each leg is read again first."""
    with open_feed(session.settings) as feed:
        held = confirming.awaiting_confirmation(feed)
    if not held:
        Result(asdict(Report()), "The brake holds nothing.").show(as_json=as_json)
        return
    for alert in held:
        click.echo(f"Held since {alert.since:%Y-%m-%d %H:%M} UTC: {printable(alert.message)}", err=as_json)
    if not yes and not _agreed():
        raise DfoError("Nothing was confirmed.")
    _do_whole_job(session, lambda feed: confirming.confirm(feed, held), wait, as_json)


@recovery_verb
def restore(session: Session) -> Result:
    """For a database that is new or comes from a backup. Versions then carry on from what consumers have seen."""
    with _watched_feed(session) as feed:
        restored = restoring.restore(feed)
    skipped = [f"Skipped {count(restored.skipped, 'message')} that the feed did not write."] if restored.skipped else []
    return Result(
        asdict(restored),
        f"Restored {count(restored.active_legs, 'active leg')} from {count(restored.messages, 'message')}.",
        *skipped,
        "The next poll checks every leg against ICE.",
    )


@recovery_verb
def republish(session: Session) -> Result:
    """For a topic that was lost or repartitioned. It sends the last event of every key again, unchanged."""
    with _watched_feed(session) as feed:
        return sent("delivered", republishing.republish(feed))


@recovery_verb
def rebind(session: Session) -> Result:
    """A new destination is filled with the last event of every key. For a trial, use another database instead."""
    with _watched_feed(session) as feed:
        return sent("delivered", republishing.rebind(feed), has_moved=True)


@contextmanager
def _watched_feed(session: Session, meter: Meter | None = None) -> Iterator[Feed]:
    shown = meter or Meter()

    def on_step(step: Step) -> None:
        shown.update(step.job, step.done, step.total, step.reached)

    with closing(shown), open_feed(session.settings, stop=session.stop, on_step=on_step) as feed:
        yield evolve(feed, search_stage=in_thread, mapping_stage=in_process)


def _do_whole_job(session: Session, use_case: Callable[[Feed], Report], wait: int, as_json: bool) -> None:
    """Run it after any poll that is under way, and fail if it was cut short: a script must not take it for done."""
    with _watched_feed(session) as feed:
        report = when_lease_is_free(lambda: use_case(feed), wait, session.stop)
    _told(report).show(as_json=as_json)
    if report.outcome == "stopped":
        raise DfoError("Stopped before the end. What was read is published.")


def _show_preview(
    session: Session, preview: Callable[[Feed], Iterable[IceTradeUpdate | IceTradeFailure]], as_json: bool
) -> None:
    events = 0
    with open_feed(session.settings, stop=session.stop) as feed:
        for event in preview(feed):
            events += 1
            if as_json:
                say_json(encode(event))
            else:
                say(describe(event))
    if session.stop.is_set():
        raise DfoError("Stopped before the end of the dry run. Nothing was changed.")
    if not as_json:
        say(f"Dry run: {count(events, 'event')} would be published. Nothing was changed.")


def _agreed() -> bool:
    try:
        return click.confirm("Publish this change?", err=True)
    except click.Abort:
        click.echo(err=True)
        if sys.stdin.isatty():
            return False
        raise SettingsError("Nothing was confirmed, as there is nobody to ask. Pass --yes.") from None
