"""The commands that read ICE and publish what is new."""

from datetime import datetime

import click

from dfo_runner.cli.options import json_option, wait_option
from dfo_runner.cli.session import Session, command
from dfo_runner.feed.console import operate, show_preview, show_report, show_whole_job, watched_feed
from dfo_runner.settings.values import parse_time
from dfo_trade_engine.feed import polling, sweeping
from dfo_trade_engine.feed.backfill import backfill as read_range
from dfo_trade_engine.feed.preview import preview_poll, preview_reconcile

dry_run_option = click.option("--dry-run", is_flag=True, help="List the events that would go out, and change nothing.")


def _moment(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise click.BadParameter("give a date or a time, such as 2025-09-01 or 2025-09-01T10:00+01:00.") from None


@command
@dry_run_option
@json_option
def poll(session: Session, dry_run: bool, as_json: bool) -> None:
    """It also does any repair, sweep or reconciliation that is due. If another poller is at work, it does nothing."""
    if dry_run:
        show_preview(session, preview_poll, as_json=as_json)
        return
    with watched_feed(session) as feed:
        report = polling.poll(feed)
    show_report(report, as_json=as_json)


@command
@click.option("--from", "start", type=_moment, required=True, metavar="TIME", help="The start of the range.")
@click.option("--to", "end", type=_moment, required=True, metavar="TIME", help="Its end. A date means its midnight.")
@wait_option
@json_option
def backfill(session: Session, start: datetime, end: datetime, wait: int, as_json: bool) -> None:
    """It publishes whatever is new among the legs last updated in the range. Times are UTC unless they say not."""
    show_whole_job(operate(session, lambda feed: read_range(feed, start, end), wait), as_json=as_json)


@command
@dry_run_option
@wait_option
@json_option
def reconcile(session: Session, dry_run: bool, wait: int, as_json: bool) -> None:
    """A leg that ICE no longer has is deleted only if the sweep before this one missed it too."""
    if dry_run:
        show_preview(session, preview_reconcile, as_json=as_json)
    else:
        show_whole_job(operate(session, sweeping.reconcile, wait), as_json=as_json)
